// Package xlsx writes a workbook of plain tables, in memory that does not grow with them. A cell gets exactly its value,
// or the write fails with a LimitError.
//
// It exists because excelize's stream writer replaces control characters, and leaves the sheets in named temporary files
// if the process is killed.
package xlsx

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"
)

// LimitError says what a spreadsheet cannot hold, as in "has more than 15 digits".
type LimitError string

func (e LimitError) Error() string { return string(e) }

// Workbook is filled sheet by sheet or all at once, and then saved. Discard must follow.
type Workbook struct {
	sheets []*Sheet
	// shared is the table of shared strings. It has only the texts with escapes, as some readers undo those nowhere else.
	shared      body
	sharedCount int
}

// Size is the temporary space in use. The saved file is of a like size.
func (w *Workbook) Size() int64 {
	size := w.shared.file.Size()
	for _, sheet := range w.sheets {
		size += sheet.rows.file.Size()
	}
	return size
}

// Discard frees the temporary space.
func (w *Workbook) Discard() {
	w.shared.file.Discard()
	for _, sheet := range w.sheets {
		sheet.rows.file.Discard()
	}
}

// Save writes the file. The same cells always give the same bytes.
func (w *Workbook) Save(out io.Writer) error {
	archive := zip.NewWriter(out)
	archive.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(out, flate.BestSpeed)
	})
	for _, entry := range w.entries() {
		if err := entry.addTo(archive); err != nil {
			return fmt.Errorf("write a workbook's %s: %w", entry.name, err)
		}
	}
	return archive.Close()
}

// entry is one XML file in the archive. Only the large ones have a body and an end.
type entry struct {
	name, start string
	body        *body
	end         string
}

func (e entry) addTo(archive *zip.Writer) error {
	// This is 1 January 1980, the first day that the format has.
	const firstDay = 1<<5 | 1
	//nolint:staticcheck // Modified would add an extra field, which Excel itself never writes.
	out, err := archive.CreateHeader(&zip.FileHeader{Name: e.name, Method: zip.Deflate, ModifiedDate: firstDay})
	if err != nil {
		return err
	}
	_, err = io.WriteString(out, `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>`+"\n"+e.start)
	if err != nil || e.body == nil {
		return err
	}
	copyErr := e.body.copyTo(out)
	_, err = io.WriteString(out, e.end)
	return cmp.Or(copyErr, err)
}

// The namespaces and media types of ECMA-376.
const (
	mainSpace     = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	relationSpace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	packageSpace  = "http://schemas.openxmlformats.org/package/2006"
	mediaPrefix   = "application/vnd.openxmlformats-officedocument.spreadsheetml."

	// MediaType is that of a saved workbook.
	MediaType = mediaPrefix + "sheet"
)

func (w *Workbook) entries() []entry {
	var contents []entry
	var types, relations string
	add := func(kind string, content entry) {
		contents = append(contents, content)
		types += contentType(content.name, kind)
		relations += relation(len(contents), kind, strings.TrimPrefix(content.name, "xl/"))
	}
	for i, sheet := range w.sheets {
		add("worksheet", entry{fmt.Sprintf("xl/worksheets/sheet%d.xml", i+1), sheet.start(), &sheet.rows, sheet.end()})
	}
	add("styles", entry{name: "xl/styles.xml", start: styleSheet()})
	add("sharedStrings", entry{"xl/sharedStrings.xml", `<sst xmlns="` + mainSpace + `">`, &w.shared, `</sst>`})

	const workbook = "xl/workbook.xml"
	return append([]entry{
		{name: "[Content_Types].xml", start: `<Types xmlns="` + packageSpace + `/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` + contentType(workbook, "sheet.main") + types + `</Types>`},
		{name: "_rels/.rels", start: relationList(relation(1, "officeDocument", workbook))},
		{name: workbook, start: w.sheetList()},
		{name: "xl/_rels/workbook.xml.rels", start: relationList(relations)},
	}, contents...)
}

// sheetList refers to the sheets by the first relations.
func (w *Workbook) sheetList() string {
	var sheets, filters string
	for i, sheet := range w.sheets {
		sheets += fmt.Sprintf(`<sheet name="%s" sheetId="%d" r:id="rId%[2]d"/>`, sheet.name, i+1)
		filters += fmt.Sprintf(`<definedName name="_xlnm._FilterDatabase" localSheetId="%d" hidden="1">%s!$A$1:$%s$%d</definedName>`,
			i, sheet.name, sheet.lastColumn(), sheet.rowCount)
	}
	return `<workbook xmlns="` + mainSpace + `" xmlns:r="` + relationSpace + `"><bookViews><workbookView/></bookViews>` +
		`<sheets>` + sheets + `</sheets><definedNames>` + filters + `</definedNames></workbook>`
}

func contentType(name, kind string) string {
	return fmt.Sprintf(`<Override PartName="/%s" ContentType="%s%s+xml"/>`, name, mediaPrefix, kind)
}

func relation(id int, kind, target string) string {
	return fmt.Sprintf(`<Relationship Id="rId%d" Type="%s/%s" Target="%s"/>`, id, relationSpace, kind, target)
}

func relationList(relations string) string {
	return `<Relationships xmlns="` + packageSpace + `/relationships">` + relations + `</Relationships>`
}
