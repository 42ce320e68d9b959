package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestEraseAsksFirstAndTakesNoEmptyValue(t *testing.T) {
	sh, api := connected(t)
	first := api.Create(`"customerId":"c7","email":"ada@example.com"`)
	api.Create(`"customerId":"c7"`)
	api.Create(`"customerId":"c8"`)
	answer := func(text string) *program {
		asking := sh.command("erase", "--customer-id", "c7")
		asking.Stdin = strings.NewReader(text)
		return asking.start()
	}

	sh.start("erase", "--yes").exits(exitUsage, "--customer-id")
	sh.start("erase", "--yes", "--customer-id", "").exits(exitUsage, "empty")
	sh.start("erase", "--yes", "--customer-id", "c7", "--email", "ada@example.com").exits(exitUsage)
	sh.start("erase", "--yes", "--customer-id", "c7", "--customer-id", "c8").exits(exitUsage, "once for each")
	sh.start("erase", "--yes", "--email", "a@example.com", "--email", "ada@example.com").exits(exitUsage, "once for each")
	sh.start("erase", "--yes", "--order-id", first.ID+",,").exits(exitFailed, "orderIds[1]")
	byDefault := sh.with("ORDERFEED_MONGO_URI="+api.Config.MongoURI).run("keys", "create", "--tenant", api.Tenant)
	sh.start("erase", "--yes", "--customer-id", "c7", "--api-key", strings.TrimSpace(byDefault)).exits(exitFailed, "403", "erasures")
	answer("").exits(exitFailed, "2 orders of tenant shop", "--yes")
	answer("no\n").exits(exitFailed, "nothing was erased")
	counted := parseLines[contract.ErasurePreview](t, sh.run("erase", "--email", "ADA@example.com", "--dry-run", "--yes"))
	if counted[0].OrderCount != 1 || api.Head().Sequence != 3 || sh.run("erase", "--list") != "" {
		t.Fatalf("counted %+v, and the head is %+v", counted, api.Head())
	}

	done := parseLines[contract.Erasure](t, answer("yes\n").exits(0).stdout.String())
	if done[0].Status != contract.ErasureCompleted || done[0].OrderCount != 2 || api.Head().Sequence != 5 {
		t.Errorf("got %+v, and the head is %+v", done, api.Head())
	}
	started := parseLines[contract.Erasure](t, sh.run("erase", "--order-id", first.ID, "--yes", "--no-wait"))
	if listed := parseLines[contract.Erasure](t, sh.run("erase", "--list")); len(listed) != 2 || listed[0].ID != started[0].ID {
		t.Errorf("started %+v, and listed %+v", started, listed)
	}
}

func TestADeltaTableDropsTheFilesOfAnErasedOrder(t *testing.T) {
	sh, api := connected(t)
	api.Create(`"customerId":"c7"`)
	sync := func() (files []string) {
		sh.run("sync", "delta:orders", "--retain=0s", "--verify")
		files, err := filepath.Glob(sh.path("orders/*.parquet"))
		apptest.Must(t, err)
		return files
	}
	before := sync()
	sh.run("erase", "--customer-id", "c7", "--yes")
	if after := sync(); len(before) != 1 || len(after) != 1 || before[0] == after[0] {
		t.Errorf("the table had the files %q, and now has %q", before, after)
	}
}
