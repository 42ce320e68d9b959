package postgres

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/internal/order/ordertest"
	"github.com/orderfeed/orderfeed/pkg/replica"
	"github.com/orderfeed/orderfeed/pkg/replica/internal/columns"
	"github.com/orderfeed/orderfeed/pkg/replica/replicatest"
)

var order = replicatest.Order

var fullOrder = replica.Record{ID: "a", Version: 3, Data: `{"id":"a","version":3,"email":"jo@example.com","status":"SHIPPED",
	"currency":"EUR","items":[{"sku":"A1","quantity":2,"unitPrice":"10.00","taxRate":"0.19","metadata":{"size":"M"}},
	{"name":"Wick","quantity":-1,"unitPrice":"0.005"}],"charges":[{"type":"SHIPPING","amount":"5.00"}],"taxIncluded":true,
	"shippingTotal":"5.00","total":"24.995","refundedTotal":"10.71","shippingAddress":{"city":"Münster"},
	"payments":[{"amount":"24.995","at":"2026-01-02T03:04:05.678Z","method":"card"}],
	"shipments":[{"carrier":"DHL","items":[{"line":1,"quantity":2}]}],
	"refunds":[{"amount":"10.00","reason":"Broken"},{"amount":"0.71"}],
	"createdAt":"2026-01-02T03:04:05.678Z","fieldOfALaterRelease":[{"items":[1]}]}`}

func TestOrdersAndTheirListsHaveTypedColumns(t *testing.T) {
	t.Parallel()
	s := newReplica(t)
	s.write(replicatest.Load, fullOrder)
	s.exec("SET timezone = 'UTC'")
	s.want("SELECT id, version, status, total - refunded_total, fee_total, shipping_city, note, created_at FROM orders",
		`(a,3,SHIPPED,14.285,0,Münster,,"2026-01-02 03:04:05.678+00")`)
	s.want("SELECT order_id, line, sku, name, quantity * unit_price, metadata ->> 'size' FROM order_items ORDER BY line",
		`(a,1,A1,,20.00,M) (a,2,"",Wick,-0.005,)`)
	s.want("SELECT order_id, number, amount, reason FROM order_refunds", "(a,1,10.00,Broken) (a,2,0.71,)")
	s.want("SELECT amount, at::date, method FROM order_payments", "(24.995,2026-01-02,card)")
	s.want("SELECT carrier, items -> 0 -> 'quantity' FROM order_shipments", "(DHL,2)")
	s.want("SELECT type, amount FROM order_charges", "(SHIPPING,5.00)")
}

// misread counts the rows of a table in which a column is not what PostgreSQL itself reads from data.
func misread(of table, json, from string) string {
	var stored, read []string
	for _, c := range of.columns {
		if c.path != nil {
			stored, read = append(stored, "t."+c.quoted()), append(read, c.readFrom(json))
		}
	}
	return fmt.Sprintf("SELECT count(*) FROM %s WHERE ROW(%s)::text != ROW(%s)::text",
		from, strings.Join(stored, ", "), strings.Join(read, ", "))
}

func (s *store) wantSound(records ...replica.Record) {
	s.Helper()
	s.want(misread(ordersTable, "data", "orders t"), "(0)")
	elements := strings.ReplaceAll(elementsOf(columns.Items), "@", "")
	s.want(misread(itemsTable, "element", "order_items t FULL JOIN (SELECT id, element, place FROM "+elements+
		") e ON (t.order_id, line) = (e.id, place)"), "(0)")
	want := replica.Audit{Content: new(replica.Row{}.Content)}
	for _, record := range records {
		record.AddTo(&want.State)
		*want.Content += record.Row().Content
	}
	if got := s.audit(); got.State != want.State || got.Edited != 0 || got.Content == nil || *got.Content != *want.Content {
		s.Fatalf("the audit is %+v, want %+v", got, want)
	}
}

func TestAnyOrderGetsTheColumnsThatPostgreSQLReadsFromItsJSON(t *testing.T) {
	t.Parallel()
	s := newReplica(t)
	for version, write := range []replica.WriteFunc{replicatest.Load, replica.Apply, replicatest.Load} {
		records := make([]replica.Record, 30)
		for i := range records {
			drawn := rapid.Custom(ordertest.Draw).Example(100*version + i)
			drawn.ID, drawn.Version = fmt.Sprint("o", i), int64(version+1)
			data, err := json.Marshal(drawn)
			must(t, err)
			records[i] = replica.Record{ID: drawn.ID, Version: drawn.Version, Data: strings.ReplaceAll(string(data), `\u0000`, `\u0001`)}
		}
		s.write(write, records...)
		s.wantSound(records...)
	}
}

func TestAmountsKeepEveryDigit(t *testing.T) {
	t.Parallel()
	s := newReplica(t)
	var records []replica.Record
	for _, amount := range []string{
		"0", "0.00", "-0.000001", "0.0001", "10000", "10000.0000", "100000001.00001", strings.Repeat("9", 32) + ".999999",
	} {
		record := order(amount, 1, "")
		record.Data = strings.ReplaceAll(record.Data, "2.55", amount)
		records = append(records, record)
	}
	s.write(replica.Apply, records...)
	s.want("SELECT count(*) FROM orders WHERE total::text = id", fmt.Sprintf("(%d)", len(records)))
	s.wantSound(records...)
}

func TestAnEditOfAnyColumnOrItemRowIsFoundAndRepaired(t *testing.T) {
	t.Parallel()
	s := newReplica(t)
	records := []replica.Record{fullOrder, order("b", 1, "")}
	s.write(replicatest.Load, records...)
	otherValues := map[string]string{
		"text": "'edited'", "date": "'2001-01-01'", "numeric": "77", "timestamptz": "now()", "bigint": "77",
		"boolean": "false", "jsonb": `'{"total": "x"}'`, "bytea": "'edited'",
	}
	edits := []string{
		"UPDATE orders SET total = total * 1.0 WHERE id = 'a'",
		"UPDATE orders SET data = NULL, version = NULL, checksum = NULL WHERE id = 'a'",
		`UPDATE orders SET data = jsonb_set(data, '{refunds,1,amount}', '"0.72"') WHERE id = 'a'`,
		"UPDATE orders SET data = data - 'fieldOfALaterRelease' WHERE id = 'a'",
		"DELETE FROM orders WHERE id = 'a'",
		"DELETE FROM order_items WHERE order_id = 'a' AND line = 2",
		"DELETE FROM order_items WHERE order_id = 'a'",
		"INSERT INTO order_items (order_id, line) VALUES ('a', 0)",
		"INSERT INTO order_items (order_id, line) VALUES ('a', 3)",
		"INSERT INTO order_items (order_id, line) VALUES ('nobody', 1)",
	}
	for table, row := range map[*table]string{&ordersTable: "id = 'a'", &itemsTable: "order_id = 'a' AND line = 1"} {
		for _, c := range table.columns {
			edits = append(edits, fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s", table.name, c.quoted(), otherValues[c.sqlType.name], row))
		}
	}
	for _, edit := range edits {
		s.exec(edit)
		if audit := s.audit(); audit.Edited == 0 {
			t.Errorf("the audit missed: %s", edit)
		}
		if changed := s.write(replicatest.Load, records...).Changed; len(changed) == 0 || slices.Contains(changed, "b") {
			t.Errorf("%v were repaired after: %s", changed, edit)
		}
		if audit := s.audit(); audit.Edited != 0 || audit.State.Count != 2 {
			t.Fatalf("the audit is %+v after the repair of: %s", audit, edit)
		}
	}
	s.wantSound(records...)
}

func TestColumnsAndViewsOfALaterReleaseAreAddedAndFilled(t *testing.T) {
	t.Parallel()
	s := newReplica(t)
	records := []replica.Record{fullOrder, order("b", 1, "")}
	s.write(replicatest.Load, records...)
	s.exec(`ALTER TABLE orders DROP email, DROP refunded_total, DROP shipping_city, DROP tax_included, ADD mine int DEFAULT 7;
		ALTER TABLE order_items DROP tax_rate, DROP metadata, DROP sku;
		DROP VIEW order_refunds, order_charges;
		CREATE VIEW order_refunds AS SELECT id AS order_id, ''::text AS reason FROM orders;
		CREATE VIEW my_refunds AS SELECT reason FROM order_refunds`)
	s.reopen()
	s.wantSound(records...)
	s.want("SELECT email, refunded_total, mine FROM orders ORDER BY id", "(jo@example.com,10.71,7) (,0,7)")
	s.want("SELECT amount FROM order_refunds UNION ALL SELECT amount FROM order_charges", "(10.00) (0.71) (5.00)")
	s.want("TABLE my_refunds", "(Broken) ()")
	if outcome := s.write(replicatest.Load, records...); outcome.Unchanged != 2 {
		t.Errorf("a reload gave %+v", outcome)
	}
}
