package tabular

import (
	"math/big"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func drawAmount(t *rapid.T) contract.Money {
	amount, err := money.Parse(rapid.StringMatching(`-?([0-9]{1,3}|[0-9]{10,20}|[0-9]{32})\.[0-9]{0,6}`).Draw(t, "amount"))
	if err != nil {
		t.Fatal(err)
	}
	return money.Format(amount, rapid.IntRange(0, 3).Draw(t, "currency's decimals"))
}

func TestALineTotalIsExactAndHasTheDecimalsOfItsPrice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			item := contract.Item{UnitPrice: drawAmount(t), Quantity: rapid.Int64Range(-1<<53, 1<<53).Draw(t, "quantity")}
			_, fraction, _ := strings.Cut(string(item.UnitPrice), ".")
			if got, want := string(appendLineTotal(nil, item)), money.Line(item).StringFixed(int32(len(fraction))); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	})
}

func TestAParquetDecimalIsTheAmountInMillionths(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			amount := drawAmount(t)
			want := decimal.RequireFromString(string(amount)).Shift(money.Decimals).BigInt()
			want.Mod(want, new(big.Int).Lsh(big.NewInt(1), 8*decimalBytes))
			if got := new(big.Int).SetBytes(appendDecimal(nil, amount)); got.Cmp(want) != 0 {
				t.Fatalf("got %x, want %x", got, want)
			}
		}
	})
}
