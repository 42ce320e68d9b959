package deploy_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
)

func TestTheImagesBuildIsGivenEveryFolderThatItCompiles(t *testing.T) {
	t.Parallel()
	allowed := strings.Fields(read(t, "../.dockerignore"))
	packages, err := exec.Command("go", "list", "-buildvcs=false", "-deps", "../cmd/orderfeed").Output()
	apptest.Must(t, err)
	for _, name := range strings.Fields(string(packages)) {
		path, ours := strings.CutPrefix(name, "github.com/orderfeed/orderfeed/")
		folder, _, _ := strings.Cut(path, "/")
		if ours && !slices.Contains(allowed, "!"+folder) {
			t.Errorf(".dockerignore leaves out %s", path)
		}
	}
}
