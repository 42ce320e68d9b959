package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// plainClient asks for no compression, so that a server and its baseline send the same bytes.
var plainClient = &http.Client{
	Transport: &http.Transport{MaxIdleConnsPerHost: 2000, DisableCompression: true, ReadBufferSize: 64 << 10},
}

// fetch makes a request, with headers as name, value, and fails unless it succeeds. The answer goes to into, if any.
func fetch(ctx context.Context, method, url, key string, body []byte, into *bytes.Buffer, headers ...string) error {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := plainClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		answer, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s %s: %s %.300s", method, request.URL.Path, response.Status, answer)
	}
	if into == nil {
		_, err = io.Copy(io.Discard, response.Body)
		return err
	}
	into.Reset()
	_, err = into.ReadFrom(response.Body)
	return err
}

// latencies are the times that calls took.
type latencies []time.Duration

func (l latencies) percentile(p int) time.Duration {
	slices.Sort(l)
	return l[(len(l)-1)*p/100]
}

// outcome is what a steady load achieved.
type outcome struct {
	latencies
	perSecond float64
}

// load has each of the clients make one call after another for the duration, after a tenth of it to warm up.
func load(
	ctx context.Context, clients int, duration time.Duration, call func(ctx context.Context, client int) error,
) (outcome, error) {
	start := time.Now().Add(duration / 10)
	each := make([]latencies, clients)
	group, ctx := errgroup.WithContext(ctx)
	for client := range clients {
		group.Go(func() error {
			for began := time.Now(); began.Before(start.Add(duration)) || len(each[client]) == 0; began = time.Now() {
				if err := call(ctx, client); err != nil {
					return err
				}
				if time.Now().After(start) {
					each[client] = append(each[client], time.Since(began))
				}
			}
			return nil
		})
	}
	err := group.Wait()
	all := slices.Concat(each...)
	return outcome{latencies: all, perSecond: float64(len(all)) / time.Since(start).Seconds()}, err
}

// timed returns how long work took.
func timed(work func() error) (time.Duration, error) {
	started := time.Now()
	err := work()
	return time.Since(started), err
}

// rounds is how often each side of a comparison runs.
const rounds = 3

// alternate runs all the loads in each round, so that a change in the machine's speed affects them equally.
// It returns each load's latencies and mean rate.
func alternate(loads ...func() (outcome, error)) ([]outcome, error) {
	sums := make([]outcome, len(loads))
	for range rounds {
		for i, run := range loads {
			round, err := run()
			if err != nil {
				return nil, err
			}
			sums[i].latencies = append(sums[i].latencies, round.latencies...)
			sums[i].perSecond += round.perSecond / rounds
		}
	}
	return sums, nil
}
