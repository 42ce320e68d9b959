package sheet

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/xuri/excelize/v2"
)

// Uncalculated stands in a cell whose formula has no stored value, so that it is not taken for a blank.
const Uncalculated = "#UNCALCULATED!"

type worksheet struct {
	book   *Workbook
	tokens *tokens
	merges merges
	row    Row
	// text holds the row's cells.
	text []byte
}

// Rows reads a sheet. Dates come as ISO 8601 text without a zone, and numbers with the 15 digits that Excel shows.
func (w *Workbook) Rows(sheet Sheet) (Reader, error) {
	ranges, err := readMerges(sheet.file)
	if err != nil {
		return nil, err
	}
	tokens, err := openTokens(sheet.file)
	return &worksheet{book: w, tokens: tokens, merges: merges{waiting: ranges}}, err
}

func (s *worksheet) Next() (*Row, error) {
	start, err := s.tokens.find("row")
	if errors.Is(err, io.EOF) {
		return nil, io.EOF
	}
	s.row = Row{Number: s.row.Number + 1, Cells: s.row.Cells[:0], Numeric: s.row.Numeric[:0]}
	s.text = s.text[:0]
	if number, err := strconv.Atoi(attribute(start, "r")); err == nil {
		s.row.Number = number
	}
	for err == nil {
		var token xml.Token
		token, err = s.tokens.inside("row")
		if token == nil && err == nil {
			return &s.row, s.book.expand(s.merges.fill(&s.row))
		}
		if cell, ok := token.(xml.StartElement); ok && cell.Name.Local == "c" {
			err = s.readCell(cell)
		}
	}
	return nil, fmt.Errorf("row %d: %w", s.row.Number, err)
}

func (s *worksheet) readCell(element xml.StartElement) (err error) {
	column := len(s.row.Cells) + 1
	if name := attribute(element, "r"); name != "" {
		column, _, err = excelize.CellNameToCoordinates(name)
	}
	if err != nil || column <= len(s.row.Cells) || column > maxColumns {
		return fmt.Errorf("a cell has the wrong address %q", attribute(element, "r"))
	}
	start := len(s.text)
	text, has, err := s.tokens.appendText(s.text, "c")
	if err != nil {
		return err
	}
	stored, numeric := string(text[start:]), false
	switch kind := attribute(element, "t"); {
	case stored == "" && has.formula && (kind != "str" || !has.value):
		text = append(text, Uncalculated...)
	case stored == "":
		return nil
	case kind == "s":
		index, err := strconv.Atoi(stored)
		shared, found := s.book.sharedText(index)
		if err != nil || !found {
			return errors.New("a cell refers to a text that the workbook lacks")
		}
		text = append(text[:start], shared...)
	case kind == "b":
		text = strconv.AppendBool(text[:start], stored != "0")
	case kind == "" || kind == "n":
		style, _ := strconv.Atoi(attribute(element, "s")) // A cell without a style has the first.
		text, numeric = s.book.appendNumber(text[:start], stored, style)
	}
	if len(text) > MaxRowBytes {
		return ErrTooLong
	}
	blanks := column - len(s.row.Cells)
	s.text = text
	s.row.set(column-1, text[start:], numeric)
	return s.book.expand(len(text) - start + blanks)
}

func (r *Row) set(column int, text []byte, numeric bool) {
	for len(r.Cells) <= column {
		r.Cells, r.Numeric = append(r.Cells, nil), append(r.Numeric, false)
	}
	r.Cells[column], r.Numeric[column] = text, numeric
}
