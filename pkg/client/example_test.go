package client_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"time"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func Example() {
	ctx := context.Background()
	c, err := client.New(os.Getenv("ORDERFEED_URL"), os.Getenv("ORDERFEED_API_KEY"))
	if err != nil {
		log.Fatal(err)
	}
	order, err := c.CreateOrder(ctx, contract.Order{
		Currency: "GBP",
		Items:    []contract.Item{{SKU: "85123A", Quantity: 6, UnitPrice: "2.55"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	_, err = c.PatchOrder(ctx, order.ID, client.OrderPatch{Note: client.Set("Leave at the door")}, client.IfMatch(order.Version))
	if contract.HasCode(err, contract.CodeVersionMismatch) {
		fmt.Println("someone else changed it first")
	} else if err != nil {
		log.Fatal(err)
	}
}

func ExampleClient_Orders() {
	server := httptest.NewServer(page(`{"id":"ord_a","total":"15.30"},{"id":"ord_b","total":"4.00"}`, "", false))
	defer server.Close()
	c := must(client.New(server.URL, "key"))

	for order, err := range c.Orders(context.Background(), client.OrderQuery{CustomerID: "17850"}) {
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(order.ID, order.Total)
	}
	// Output:
	// ord_a 15.30
	// ord_b 4.00
}

// A snapshot, then the feed from its cursor, is every order and every change.
func ExampleClient_Follow() {
	ctx := context.Background()
	c := must(client.New(os.Getenv("ORDERFEED_URL"), os.Getenv("ORDERFEED_API_KEY")))

	export, err := c.CreateExport(ctx, contract.ExportRequest{})
	if err != nil {
		log.Fatal(err)
	}
	for order, err := range c.ExportRecords(ctx, export.ID) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("have", order.ID)
	}
	for event, err := range c.Follow(ctx, client.FeedQuery{Cursor: export.FeedCursor}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(event.Type, event.Subject)
	}
}

// The content digest proves that a copy has the server's bytes.
func ExampleClient_ExportRecordsRaw() {
	ctx := context.Background()
	c := must(client.New(os.Getenv("ORDERFEED_URL"), os.Getenv("ORDERFEED_API_KEY")))

	export, err := c.CreateExport(ctx, contract.ExportRequest{})
	if err != nil {
		log.Fatal(err)
	}
	var sum contract.Digest
	for order, err := range c.ExportRecordsRaw(ctx, export.ID) {
		if err != nil {
			log.Fatal(err)
		}
		sum += contract.ContentDigest(order)
	}
	fmt.Println("the copy is exact:", sum == *export.State.ContentDigest)
}

func ExampleClient_DownloadExport() {
	ctx := context.Background()
	c := must(client.New(os.Getenv("ORDERFEED_URL"), os.Getenv("ORDERFEED_API_KEY")))

	export, err := c.CreateExport(ctx, contract.ExportRequest{Format: contract.FormatParquet})
	if err != nil {
		log.Fatal(err)
	}
	_, err = c.DownloadExport(ctx, export.ID, "orders", client.DownloadOptions{
		Progress: func(p client.DownloadProgress) { fmt.Printf("\r%d of %d parts", p.Parts, p.PartsTotal) },
	})
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleNewWebhookHandler() {
	const secret = "whsec_c2VjcmV0"
	handler, err := client.NewWebhookHandler(func(_ context.Context, webhook client.ReceivedWebhook) error {
		fmt.Println(webhook.Type, webhook.Data.ID)
		return nil
	}, secret)
	if err != nil {
		log.Fatal(err)
	}
	handler.ServeHTTP(httptest.NewRecorder(), signedDelivery(secret, time.Now(), completed))
	// Output: export.completed exp_a
}
