package xlsx

import (
	"fmt"
	"strings"
)

// A workbook writes a character that XML cannot hold as an escape, such as _x001F_. Text that looks like an escape has
// its own underscore escaped.

func outsideXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

// looksEscaped reports whether a reader could take the start of the text for an escape. Some take fewer than four digits.
func looksEscaped(text string) bool {
	if !strings.HasPrefix(text, "_x") && !strings.HasPrefix(text, "_X") {
		return false
	}
	for digits, r := range text[2:] {
		if digits == 4 || !strings.ContainsRune("0123456789abcdefABCDEF", r) {
			// The escape of a character outside XML would bring the closing underscore.
			return digits > 0 && (r == '_' || outsideXML(r))
		}
	}
	return false
}

func needsEscapes(text string) bool {
	for i, r := range text {
		if outsideXML(r) || r == '_' && looksEscaped(text[i:]) {
			return true
		}
	}
	return false
}

func escape(text string) string {
	var escaped strings.Builder
	for i, r := range text {
		if outsideXML(r) || looksEscaped(text[i:]) {
			fmt.Fprintf(&escaped, "_x%04X_", r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// entities has the carriage return too, as an XML reader would turn a plain one into a line feed.
var entities = [256]string{'<': "&lt;", '>': "&gt;", '&': "&amp;", '\r': "&#13;"}

// appendText appends the element for a text that is not empty and needs no more escapes.
func appendText(xml []byte, text string) []byte {
	if text[0] <= ' ' || text[len(text)-1] <= ' ' {
		xml = append(xml, `<t xml:space="preserve">`...)
	} else {
		xml = append(xml, "<t>"...)
	}
	for i := range len(text) {
		if entity := entities[text[i]]; entity != "" {
			xml = append(xml, entity...)
		} else {
			xml = append(xml, text[i])
		}
	}
	return append(xml, "</t>"...)
}
