package tabular

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"

	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// These work on an amount's digits, as a decimal library's allocations for each item would double an export's time.

// decimalBytes is the width of a Parquet DECIMAL(38,6).
const decimalBytes = 16

// digits reads an amount without its point, as 128 bits, which hold any amount in millionths.
type digits struct{ high, low uint64 }

func readDigits(amount contract.Money) (value digits, decimals int, negative bool) {
	text, negative := strings.CutPrefix(string(amount), "-")
	for i := range len(text) {
		if text[i] == '.' {
			decimals = len(text) - 1 - i
		} else {
			value = value.appendDigit(uint64(text[i] - '0'))
		}
	}
	return value, decimals, negative
}

func (d digits) appendDigit(digit uint64) digits {
	overflow, low := bits.Mul64(d.low, 10)
	low, carry := bits.Add64(low, digit, 0)
	return digits{d.high*10 + overflow + carry, low}
}

// appendDecimal appends an amount in millionths, as a big-endian integer in two's complement.
func appendDecimal(data []byte, amount contract.Money) []byte {
	value, decimals, negative := readDigits(amount)
	for range money.Decimals - decimals {
		value = value.appendDigit(0)
	}
	if negative {
		low, borrow := bits.Sub64(0, value.low, 0)
		value = digits{-value.high - borrow, low}
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(data, value.high), value.low)
}

// appendLineTotal appends an item's quantity times its price, with as many decimals as the price.
func appendLineTotal(text []byte, item contract.Item) []byte {
	price, decimals, negative := readDigits(item.UnitPrice)
	overflow, total := bits.Mul64(price.low, uint64(max(item.Quantity, -item.Quantity)))
	if price.high != 0 || overflow != 0 {
		return append(text, money.Line(item).StringFixed(int32(decimals))...)
	}
	if total != 0 && negative != (item.Quantity < 0) {
		text = append(text, '-')
	}
	number := strconv.AppendUint(make([]byte, 0, 20), total, 10)
	if decimals == 0 {
		return append(text, number...)
	}
	if point := len(number) - decimals; point > 0 {
		return append(append(append(text, number[:point]...), '.'), number[point:]...)
	}
	return append(append(text, "0.000000"[:2+decimals-len(number)]...), number...)
}
