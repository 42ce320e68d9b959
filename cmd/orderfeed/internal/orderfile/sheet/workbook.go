package sheet

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"strings"
)

const (
	// MaxUnpackedBytes holds a sheet with Excel's million rows and some twenty columns.
	MaxUnpackedBytes = 1 << 30
	// maxSharedBytes bounds the workbook's different texts, which are held in memory.
	maxSharedBytes = 64 << 20
)

var errTooLarge = fmt.Errorf("the workbook unpacks to more than the limit of %d GiB; save it as CSV", MaxUnpackedBytes>>30)

// Workbook is an XLSX file. It is read here, because the streaming reader of excelize does not tell a cell's type: the
// number 1.234, the text "1.234" and a date would look alike. Its other readers hold a whole sheet in memory.
type Workbook struct {
	Sheets []Sheet

	files    map[string]*zip.File
	from1904 bool
	formats  []numberFormat // by style
	// shared are the texts that cells refer to by index, end to end.
	shared     []byte
	sharedEnds []uint32
	// expanded counts the cells read and their bytes. A few bytes of a sheet can stand for a long text, or for many blanks.
	expanded int64
}

// Sheet is one of a workbook's sheets.
type Sheet struct {
	Name   string
	Hidden bool
	// Bytes is its size in the file.
	Bytes int64
	file  *zip.File
}

// OpenWorkbook reads all but the sheets.
func OpenWorkbook(file io.ReaderAt, size int64) (*Workbook, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, fmt.Errorf("not a whole XLSX workbook; it may be truncated: %w", err)
	}
	w := &Workbook{files: map[string]*zip.File{}}
	var unpacked uint64 // Package zip refuses an entry that is longer than it says.
	for _, entry := range archive.File {
		w.files[strings.ToLower(strings.ReplaceAll(entry.Name, `\`, "/"))] = entry
		unpacked += min(entry.UncompressedSize64, math.MaxUint32)
	}
	if w.files["xl/workbook.xml"] == nil {
		return nil, errors.New("a zip archive, but not an XLSX workbook; unpack it, or save the table as XLSX or CSV")
	}
	if unpacked > MaxUnpackedBytes {
		return nil, errTooLarge
	}
	if err := w.readParts(); err != nil {
		return nil, fmt.Errorf("read the workbook: %w", err)
	}
	return w, nil
}

func (w *Workbook) readParts() error {
	var book struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			Link  string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	var links struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	if err := errors.Join(decode(w.files["xl/workbook.xml"], &book), decode(w.files["xl/_rels/workbook.xml.rels"], &links)); err != nil {
		return err
	}
	byID, byType := map[string]*zip.File{}, map[string]*zip.File{}
	for _, link := range links.All {
		name, absolute := strings.CutPrefix(strings.ToLower(link.Target), "/")
		if !absolute {
			name = path.Join("xl", name)
		}
		byID[link.ID], byType[path.Base(link.Type)] = w.files[name], w.files[name]
	}
	w.from1904 = book.Properties.From1904
	for _, sheet := range book.Sheets {
		file := byID[sheet.Link]
		if file == nil {
			return fmt.Errorf("its sheet %q is missing", sheet.Name)
		}
		hidden := sheet.State != "" && sheet.State != "visible"
		w.Sheets = append(w.Sheets, Sheet{Name: sheet.Name, Hidden: hidden, Bytes: int64(file.CompressedSize64), file: file})
	}
	return errors.Join(w.readFormats(byType["styles"]), w.readShared(byType["sharedStrings"]))
}

// decode reads a small part of the workbook whole.
func decode[Part any](file *zip.File, into *Part) error {
	const limit = 16 << 20
	if file == nil {
		return nil
	}
	if file.UncompressedSize64 > limit {
		return fmt.Errorf("%s unpacks to more than the limit of %d MiB; save the table as CSV", file.Name, limit>>20)
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return xml.NewDecoder(content).Decode(into)
}

func (w *Workbook) readShared(file *zip.File) error {
	if file == nil {
		return nil
	}
	tokens, err := openTokens(file)
	if err != nil {
		return err
	}
	for {
		_, err := tokens.find("si")
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			w.shared, _, err = tokens.appendText(w.shared, "si")
		}
		if err != nil {
			return err
		}
		tokens.bound.Reset()
		w.sharedEnds = append(w.sharedEnds, uint32(len(w.shared)))
		if len(w.shared)+4*len(w.sharedEnds) > maxSharedBytes {
			return fmt.Errorf("its texts unpack to more than the limit of %d MiB; save it as CSV", maxSharedBytes>>20)
		}
	}
}

func (w *Workbook) expand(bytes int) error {
	w.expanded += int64(bytes)
	if w.expanded > MaxUnpackedBytes {
		return errTooLarge
	}
	return nil
}

func (w *Workbook) sharedText(index int) ([]byte, bool) {
	if index < 0 || index >= len(w.sharedEnds) {
		return nil, false
	}
	var start uint32
	if index > 0 {
		start = w.sharedEnds[index-1]
	}
	return w.shared[start:w.sharedEnds[index]], true
}
