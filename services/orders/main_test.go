package orders_test

import (
	"testing"

	"github.com/orderfeed/orderfeed/internal/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }
