package sheet

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"
)

// tokens walks a large part of a workbook.
type tokens struct {
	decoder *xml.Decoder
	bound   *Bounded
}

func openTokens(file *zip.File) (*tokens, error) {
	content, err := file.Open() // It holds only memory, so it needs no Close.
	if err != nil {
		return nil, err
	}
	bound := &Bounded{From: content}
	return &tokens{xml.NewDecoder(bound), bound}, nil
}

// find moves to the next element with the name, or returns io.EOF.
func (t *tokens) find(name string) (xml.StartElement, error) {
	for {
		token, err := t.decoder.RawToken()
		if err != nil {
			return xml.StartElement{}, err
		}
		t.bound.Reset()
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == name {
			return start, nil
		}
	}
}

// inside returns the next token within the element with the name, and nil at its end.
func (t *tokens) inside(name string) (xml.Token, error) {
	token, err := t.decoder.RawToken()
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	}
	if end, ok := token.(xml.EndElement); ok && end.Name.Local == name {
		return nil, nil
	}
	return token, err
}

// children says which elements a cell has.
type children struct{ formula, value bool }

// appendText reads the value of a cell or a shared text, to the end of that element. It leaves out reading aids.
func (t *tokens) appendText(to []byte, name string) (text []byte, has children, err error) {
	start := len(to)
	var within string
	readingAid := false
	for {
		token, err := t.inside(name)
		switch token := token.(type) {
		case nil:
			return append(to[:start], unescape(to[start:])...), has, err
		case xml.StartElement:
			within = token.Name.Local
			readingAid = readingAid || within == "rPh"
			has = children{formula: has.formula || within == "f", value: has.value || within == "v"}
		case xml.EndElement:
			within = ""
			readingAid = readingAid && token.Name.Local != "rPh"
		case xml.CharData:
			if (within == "v" || within == "t") && !readingAid {
				to = append(to, token...)
			}
		}
	}
}

// escaped is how a workbook writes a character that XML cannot hold.
var escaped = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func unescape(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return escaped.ReplaceAllFunc(text, func(escape []byte) []byte {
		code, _ := strconv.ParseUint(string(escape[2:6]), 16, 16)
		return []byte(string(rune(code)))
	})
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}
