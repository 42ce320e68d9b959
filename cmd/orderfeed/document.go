package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Document is the argument that holds a request's JSON.
type Document struct {
	Source string `arg:"" name:"json" help:"The JSON itself, a file that holds it, or - for standard input."`
}

func (d Document) read(ctx context.Context) (json.RawMessage, error) {
	if strings.HasPrefix(strings.TrimSpace(d.Source), "{") {
		return json.RawMessage(d.Source), nil
	}
	var body []byte
	done := make(chan error, 1)
	go func() { // Ctrl-C does not end a read of a terminal or a pipe.
		file, err := os.Stdin, error(nil)
		if d.Source != "-" {
			file, err = os.Open(d.Source)
		}
		if err == nil {
			defer file.Close()
			limited := io.LimitReader(file, contract.MaxBatchBytes)
			body, err = io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err == nil && strings.TrimSpace(string(body)) == "" {
			err = errors.New("the input is empty; give a JSON object")
		}
		return body, err
	}
}
