package main

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// shortTime is a time in a table.
func shortTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04:05Z")
}

func since(began time.Time) time.Duration { return time.Since(began).Round(time.Millisecond) }

func counted(count int64, noun string) string { return english.Plural(int(count), noun, "") }

func statusOf(order contract.Order) string {
	if order.Deleted {
		return "deleted"
	}
	return string(order.Status)
}

func totalOf(order contract.Order) string {
	return strings.TrimSpace(string(order.Total) + " " + order.Currency)
}

// plainText is a JSON string without its quotes, or any other value as it is.
func plainText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
