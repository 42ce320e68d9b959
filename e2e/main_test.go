// Package e2e tests Orderfeed from outside, with all its services running on real stores.
package e2e

import (
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }
