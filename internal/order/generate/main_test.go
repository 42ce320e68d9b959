package main

import "testing"

func TestGeneratedFilesAreCurrent(t *testing.T) {
	stale, err := staleFiles("../../..")
	if err != nil {
		t.Fatal(err)
	}
	for path := range stale {
		t.Errorf("%s is stale; run go generate ./...", path)
	}
}
