package tabular

import (
	"strings"
	"unicode/utf8"
)

// formulaStarts are what makes a spreadsheet run a cell, with the full-width forms that East Asian versions take too.
const formulaStarts = "=+-@\t\r\n＝＋－＠"

// endsCell reports whether a spreadsheet that expects semicolons starts a new cell after c. It ignores our quotes.
func endsCell(c byte) bool { return c == ';' || c == '\r' || c == '\n' }

// needsQuotes marks the quote and whatever a reader may split cells at.
var needsQuotes = [256]bool{',': true, '"': true, '\r': true, '\n': true, ';': true, '\t': true}

func (t *CSV) appendText(row []byte, text string) []byte {
	quoted := false
	for i := 0; i < len(text) && !quoted; i++ {
		quoted = needsQuotes[text[i]]
	}
	if quoted {
		row = append(row, '"')
	}
	if t.escapeFormulas && looksLikeFormula(text) {
		row = append(row, '\'')
	}
	if !quoted {
		return append(row, text...)
	}
	return append(t.appendQuoted(row, text), '"')
}

// looksLikeFormula looks past spaces, which an import may trim.
func looksLikeFormula(text string) bool {
	if text == "" || 'A' <= text[0] && text[0] <= 'z' {
		return false
	}
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, " "))
	return first != utf8.RuneError && strings.ContainsRune(formulaStarts, first)
}

// appendQuoted appends text inside a quoted cell.
func (t *CSV) appendQuoted(row []byte, text string) []byte {
	for i := range len(text) {
		row = append(row, text[i])
		if !needsQuotes[text[i]] {
			continue
		}
		if text[i] == '"' {
			row = append(row, '"')
		} else if t.escapeFormulas && endsCell(text[i]) && looksLikeFormula(text[i+1:]) && !endsCell(text[i+1]) {
			row = append(row, '\'')
		}
	}
	return row
}
