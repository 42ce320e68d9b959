package xlsx

import (
	"fmt"
	"strings"
)

// style is a place in the styleSheet.
type style int

const (
	generalStyle style = iota
	headerStyle
	textStyle
	timeStyle
	dateStyle
	// numberStyle shows no decimals. Each style after it shows one more.
	numberStyle

	maxDecimals = 6
)

// styleSheet lists the styles in the order of their constants.
func styleSheet() string {
	const (
		generalFormat = 0
		// textFormat keeps a text from becoming a number or a formula when somebody edits its cell.
		textFormat = 49
		// Lower ids belong to built-in formats.
		firstOwnFormat    = 164
		regular, boldFont = 0, 1
	)
	// Without its milliseconds, the last moment of a month would be rounded and shown as the next month.
	codes := []string{`yyyy\-mm\-dd\ hh:mm:ss.000`, `yyyy\-mm\-dd`, "0"}
	for decimals := 1; decimals <= maxDecimals; decimals++ {
		codes = append(codes, "0."+strings.Repeat("0", decimals))
	}
	styles := []string{styleOf(generalFormat, regular), styleOf(textFormat, boldFont), styleOf(textFormat, regular)}
	var formats []string
	for i, code := range codes {
		formats = append(formats, fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, firstOwnFormat+i, code))
		styles = append(styles, styleOf(firstOwnFormat+i, regular))
	}
	const font = `<sz val="11"/><name val="Calibri"/>`
	return `<styleSheet xmlns="` + mainSpace + `">` +
		list("numFmts", formats...) +
		list("fonts", "<font>"+font+"</font>", "<font><b/>"+font+"</font>") +
		list("fills", `<fill><patternFill patternType="none"/></fill>`, `<fill><patternFill patternType="gray125"/></fill>`) +
		list("borders", `<border><left/><right/><top/><bottom/><diagonal/></border>`) +
		list("cellStyleXfs", `<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>`) +
		list("cellXfs", styles...) +
		list("cellStyles", `<cellStyle name="Normal" xfId="0" builtinId="0"/>`) +
		`</styleSheet>`
}

func styleOf(format, font int) string {
	return fmt.Sprintf(`<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>`,
		format, font)
}

func list(name string, elements ...string) string {
	return fmt.Sprintf(`<%s count="%d">%s</%[1]s>`, name, len(elements), strings.Join(elements, ""))
}
