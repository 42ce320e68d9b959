//go:build browser || examples

package console_test

import (
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }
