package feed_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestPagesContinueInsideOneCommit(t *testing.T) {
	t.Parallel()
	c := start(t)
	ids := c.Seed(21)
	cursor := ""
	for first := 0; first < len(ids); first += 7 {
		got := page(c, "limit=7&count=true&cursor="+cursor)
		if len(got.Items) != 7 || got.Page.HasMore != (first < 14) || *got.Page.TotalCount != int64(21-first) {
			t.Fatalf("page from %d: %d events, %+v", first, len(got.Items), got.Page)
		}
		for i, event := range got.Items {
			if event.Subject != ids[first+i] || int(event.Sequence) != first+i+1 || !event.Time.Equal(got.Items[0].Time.Time) {
				t.Fatalf("event %d is %+v", first+i+1, event)
			}
		}
		cursor = *got.Page.NextCursor
	}
	if end := page(c, "cursor="+cursor); len(end.Items) != 0 || end.Page.HasMore || *end.Page.NextCursor != c.Head().FeedCursor {
		t.Fatalf("at the head: %+v", end)
	}
}

func TestUntilAndStartBoundARead(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.Seed(100)
	until := c.Head().FeedCursor
	c.Seed(5)

	for query, want := range map[string]struct {
		events int
		more   bool
		next   string
	}{
		"limit=100&until=" + until:                              {100, false, until},
		"limit=1000&start=OLDEST&until=" + until:                {100, false, until},
		"limit=99&until=" + until:                               {99, true, ""},
		"wait=60&cursor=" + until + "&until=" + until:           {0, false, until},
		"cursor=" + c.Head().FeedCursor + "&until=" + until:     {0, false, c.Head().FeedCursor},
		"wait=60&start=now":                                     {0, false, c.Head().FeedCursor},
		"start=now&cursor=" + until:                             {5, false, c.Head().FeedCursor},
		"wait=0.05&cursor=" + c.Head().FeedCursor + "&limit=10": {0, false, c.Head().FeedCursor},
	} {
		got := page(c, query)
		if len(got.Items) != want.events || got.Page.HasMore != want.more || want.next != "" && *got.Page.NextCursor != want.next {
			t.Errorf("%s: %d events, %+v", query, len(got.Items), got.Page)
		}
	}
	for _, media := range []string{contract.MediaNDJSON, contract.MediaEventStream} {
		stream := openStream(t, c, media, "until="+until)
		stream.want(1, 100)
		if extra, ok := stream.next(); ok {
			t.Errorf("%s went on after until: %+v", media, extra)
		}
	}
}

func TestUnusableParametersFailBeforeAnyEvent(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.Create()
	own, foreign := c.Head().FeedCursor, c.Caller("other").Head().FeedCursor
	altered := []byte(own)
	altered[20] ^= 1
	for _, media := range []string{"application/json", contract.MediaNDJSON, contract.MediaEventStream} {
		for _, cursor := range []string{foreign, string(altered), "7"} {
			c.Get("/v1/changes?cursor="+cursor, "Accept", media).WantError(contract.CodeInvalidCursor)
			c.Get("/v1/changes?until="+cursor, "Accept", media).WantError(contract.CodeInvalidCursor)
			c.Get("/v1/changes", "Accept", media, "Last-Event-ID", cursor).WantError(contract.CodeInvalidCursor)
		}
		for _, query := range []string{"wait=61", "wait=NaN", "wait=-1", "start=soon", "limit=1001", "status=PAID"} {
			c.Get("/v1/changes?"+query, "Accept", media).WantError(contract.CodeInvalidParameter)
		}
	}
	c.Caller("shop", contract.ScopeOrdersWrite).Get("/v1/changes").WantError(contract.CodeForbidden)
}

func TestAStreamCatchesUpThenFollowsAnotherInstancesWrites(t *testing.T) {
	t.Parallel()
	c := start(t)
	writer := c.At(c.Serve("orders"))
	writer.Seed(1500)
	stream := openStream(t, c, contract.MediaNDJSON, "")
	stream.want(1, 1500)
	writer.Create()
	stream.want(1501, 1501)
	writer.Seed(1200)
	stream.want(1502, 2701)
}

func TestAStreamCatchesUpThroughOrdersOfVeryDifferentSizes(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.HTTP = http.DefaultClient
	// The reads that were sized for the small orders are cut short by the large ones.
	c.Seed(100)
	for range 30 {
		c.Do(http.MethodPost, "/v1/orders", largeOrder).Want(http.StatusCreated)
	}
	for range 3 {
		batch := `{"orders":[` + strings.Repeat(apptest.OrderJSON()+",", 499) + apptest.OrderJSON() + `]}`
		c.Do(http.MethodPost, "/v1/order-batches", batch).Want(http.StatusOK)
	}
	stream := openStream(t, c, contract.MediaNDJSON, "until="+c.Head().FeedCursor)
	stream.want(1, 1630)
	if extra, ok := stream.next(); ok {
		t.Fatalf("it went on with %+v", extra)
	}
}

func TestSSEGivesItsPositionAtOnceAndResumesByLastEventID(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.Create()
	first, _ := openStream(t, c, contract.MediaEventStream, "start=now").next()
	if first.Type != contract.MessageHeartbeat || first.sseID != c.Head().FeedCursor || first.Cursor != first.sseID {
		t.Fatalf("the first message is %+v", first)
	}
	missed := c.Create()
	got := openStream(t, c, contract.MediaEventStream, "start=now", "Last-Event-ID", first.sseID).skipHeartbeats()
	if got.Subject != missed.ID || got.sseID != got.Cursor {
		t.Fatalf("resumed with %+v", got)
	}
}

func TestALongPollReturnsTheNextWrite(t *testing.T) {
	t.Parallel()
	c := start(t)
	for range 20 {
		cursor, replies := c.Head().FeedCursor, make(chan *apptest.Reply)
		go func() { replies <- c.Get("/v1/changes?wait=60&cursor=" + cursor) }()
		order := c.Create()
		got := apptest.Decode[eventPage]((<-replies).Want(http.StatusOK))
		if len(got.Items) != 1 || got.Items[0].Subject != order.ID || got.Page.HasMore {
			t.Fatalf("got %+v", got)
		}
	}
}
