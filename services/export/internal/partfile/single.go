package partfile

import (
	"github.com/orderfeed/orderfeed/internal/order/xlsx"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// maxSingleBytes bounds the temporary space of an export that is a single file. A full sheet of usual orders needs half.
const maxSingleBytes = 1 << 30

// CheckRows fails with EXPORT_TOO_LARGE if the request is for one file that a spreadsheet will open, and that could not
// show this many rows under the header.
func CheckRows(request contract.ExportRequest, rows int64) error {
	forSpreadsheets := request.Format == contract.FormatXLSX || request.EscapesFormulas()
	if request.SingleFile && forSpreadsheets && rows >= xlsx.MaxRows {
		return errTooLarge("more than the 1,048,576 rows that a spreadsheet holds")
	}
	return nil
}

func errTooLarge(amount string) error {
	return contract.Errorf(contract.CodeExportTooLarge,
		"The file would have %s. Choose fewer orders with a filter, such as a shorter range of dates, "+
			"or export CSV or Parquet in parts, without singleFile.", amount)
}
