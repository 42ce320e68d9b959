package main

import (
	"net"
	"os"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestAnOrderLivesItsLifeFromTheShell(t *testing.T) {
	sh, api := connected(t)
	order := func(args ...string) contract.Order {
		t.Helper()
		return parseLines[contract.Order](t, sh.run(append([]string{"orders"}, args...)...))[0]
	}
	body := apptest.OrderJSON(`"note":"<é> & \u2028"`)
	id := order("create", body, "--idempotency-key", "once").ID
	equal(t, "a repeat", order("create", body, "--idempotency-key", "once").ID, id)
	equal(t, "the bytes", sh.run("orders", "get", id), strings.TrimSpace(string(api.Get("/v1/orders/"+id).Body))+"\n")

	equal(t, "patched", order("patch", id, `{"customerId":"c1"}`, "--if-version", "1").CustomerID, "c1")
	sh.start("orders", "patch", id, `{"note":"late"}`, "--if-version", "1").exits(exitFailed, "VERSION_MISMATCH")
	sh.write("whole.json", "\ufeff"+apptest.OrderJSON()+"\r\n")
	equal(t, "replaced", order("replace", id, "whole.json").CustomerID, "")
	equal(t, "approved", order("approve", id).Status, contract.StatusApproved)
	equal(t, "paid", order("pay", id, "--metadata", "receipt=a;b=c").Metadata["receipt"], "a;b=c")
	equal(t, "shipped", order("ship", id).Status, contract.StatusShipped)
	equal(t, "delivered", order("deliver", id).Status, contract.StatusDelivered)
	equal(t, "cancelled", order("cancel", api.Create().ID).Status, contract.StatusCancelled)
	equal(t, "versions", strings.Count(sh.run("orders", "versions", id), "\n"), 7)

	sh.run("orders", "delete", id)
	sh.start("orders", "get", id).exits(exitFailed, "NOT_FOUND")
	equal(t, "the digest", parseLines[contract.HeadState](t, sh.run("orders", "digest"))[0], api.Head())
	sh.start("orders", "create", `{"currency":"pounds","\u001b[2J":1}`).
		exits(exitFailed, "\n  currency: ", "\n  items: ", `\x1b[2J: unknown field`)
}

func TestListsWalkEveryPageAndGoOnFromALimit(t *testing.T) {
	sh, api := connected(t)
	sh.run("seed", "--count", "1200")
	all := sh.run("orders", "list")
	equal(t, "orders", strings.Count(all, "\n"), 1200)

	first := sh.start("orders", "list", "--limit", "1100").exits(0)
	equal(t, "both halves", first.stdout.String()+sh.run("orders", "list", first.says(`--cursor=\S+`)) == all, true)
	lines := strings.SplitAfter(all, "\n")
	equal(t, "the newest", sh.run("orders", "list", "--sort", "-createdAt", "--limit", "1"), lines[1199])
	equal(t, "a page", sh.run("orders", "list", "--page", "3", "--limit", "2"), lines[4]+lines[5])
	equal(t, "paid", strings.Count(sh.run("orders", "list", "--status", "paid", "--snapshot"), "\n"), strings.Count(all, `"status":"PAID"`))

	own := api.Create(`"externalId":"e1"`, `"customerId":"c1"`)
	for _, filter := range []string{
		"--external-id=e1", "--customer-id=c1", "--ids=" + own.ID,
		"--from-date=2025-01-01", "--updated-since=" + own.UpdatedAt.String(),
	} {
		equal(t, filter, sh.run("orders", "list", filter, "--fields", "externalId"),
			`{"id":"`+own.ID+`","version":1,"externalId":"e1"}`+"\n")
	}
	sh.run("orders", "delete", own.ID)
	equal(t, "with tombstones", sh.run("orders", "list", "--include-deleted", "--count"), "1201\n")
	equal(t, "before any", sh.run("orders", "list", "--to-date", "2023-12-31")+
		sh.run("orders", "list", "--updated-before", "2020-01-01"), "")

	reader, writer, err := os.Pipe()
	apptest.Must(t, err)
	defer writer.Close()
	reader.Close()
	unread := sh.command("orders", "list")
	unread.Stdout = writer
	unread.start().await()
	equal(t, "notes about a closed pipe", unread.stderr.String(), "")
}

func TestTheSameSeedGivesTheSameOrders(t *testing.T) {
	sh, api := connected(t)
	totals := func(tenant, seed string) (all string) {
		own := sh.with("ORDERFEED_API_KEY=" + api.Server.Caller(tenant).Key)
		own.run("seed", "--count", "30", "--seed", seed)
		for _, order := range parseLines[contract.Order](t, own.run("orders", "list")) {
			all += string(order.Total) + order.CreatedAt.String()
		}
		return all
	}
	first := totals("a", "7")
	equal(t, "the same seed", totals("b", "7"), first)
	equal(t, "another seed", totals("c", "8") == first, false)
}

func TestCtrlCEndsAWaitingCommandWith130(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	apptest.Must(t, err)
	defer silent.Close()
	waiting := newShell(t, "ORDERFEED_URL=http://"+silent.Addr().String(), "ORDERFEED_API_KEY=k").start("orders", "list")
	connection, err := silent.Accept()
	apptest.Must(t, err)
	defer connection.Close()
	waiting.interrupt().exits(exitInterrupted, "interrupted")
}

func TestChangesPrintTheFeedFollowItAndExpireAtAReset(t *testing.T) {
	sh, api := connected(t)
	order := api.Create(`"note":"<b> & \u2028 \u0085"`)
	api.Seed(4)
	first := sh.start("changes", "--limit", "2", "--cursor", "").exits(0)
	events := parseLines[contract.Event](t, first.stdout.String())
	equal(t, "events", len(events), 2)
	equal(t, "the order's bytes", string(events[0].Data)+"\n", sh.run("orders", "get", order.ID))
	equal(t, "up to a cursor", sh.run("changes", "--until", events[1].Cursor), first.stdout.String())

	follower := sh.start("changes", "--follow", first.says(`--cursor=\S+`))
	follower.says(`"sequence":"0+5"`)
	follower.says(api.Create().ID)
	follower.interrupt().exits(0, "--cursor="+api.Head().FeedCursor)
	equal(t, "followed events", strings.Count(follower.stdout.String(), "\n"), 4)

	equal(t, "the reset", sh.run("feed", "reset", "--mongo-uri", api.Config.MongoURI), `{"tenants":1}`+"\n")
	sh.start("changes", "--cursor", events[1].Cursor).exits(exitFailed, "CURSOR_EXPIRED")
}
