package exportfile

import (
	"os"
	"strings"
	"testing"
)

func TestANameLikeAFilesNeverBecomesAFolderUnasked(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"x.json", "X.XLS", "x.json.gz", "x.gz", "x.csv.zip", "out/x.tsv"} {
		if _, err := Parse(name, "", ""); err == nil || !strings.Contains(err.Error(), ".xlsx, .csv, .jsonl or .parquet") {
			t.Errorf("%s gave %v, and not the endings of one file", name, err)
		}
	}
	if err := os.Mkdir("earlier.json", 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"snapshot", ".", "2027.01.09", "shop.example.com", "x.json/", "x.json/monday", "earlier.json"} {
		if file, err := Parse(name, "", ""); file != nil || err != nil {
			t.Errorf("%s is not taken as a folder: %v, %v", name, file, err)
		}
	}
}
