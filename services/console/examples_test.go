//go:build examples

package console_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
)

var update = flag.Bool("update", false, "rewrite answers.json with what the server answers to the examples")

var (
	examplePattern = regexp.MustCompile(`(?s)<article id="(\w+)">.*?<h4>Request</h4>\s*<pre tabindex="0">(.*?)</pre>`)
	// These differ from run to run.
	passingValues = regexp.MustCompile(`"(id|at|\w+At|\w+AsOf|\w*[cC]ursor|hasMore)":("[^"]*"|\w+)`)
)

// runExample returns the status and the body of the script's last request. Any other request must succeed.
func runExample(t *testing.T, script string, environment []string) (status string, body []byte) {
	t.Helper()
	last := strings.LastIndex("\n"+script, "\ncurl ")
	strict := "set -eu -o pipefail\ncurl() { command curl --noproxy '*' --fail \"$@\"; }\n"
	reporting := "curl() { command curl --noproxy '*' -sS -w '%{http_code}' \"$@\"; }\n"
	command := exec.CommandContext(t.Context(), "bash", "-c", strict+script[:last]+reporting+script[last:])
	command.Env, command.Stderr = append(os.Environ(), environment...), t.Output()
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v, from:\n%s", err, script)
	}
	end := len(output) - len("200")
	return string(output[end:]), bytes.TrimSpace(output[:end])
}

// forReaders takes this machine's addresses and the secrets out of an answer.
func forReaders(body []byte, server, receiver string) []byte {
	text := strings.NewReplacer(server, "https://orders.example.com", receiver, "http://127.0.0.1:9000").Replace(string(body))
	text = regexp.MustCompile(`http://[^"]*X-Amz-[^"]*`).ReplaceAllString(text, "https://files.example.com/…")
	return []byte(regexp.MustCompile(`(token=|whsec_)[^"]+`).ReplaceAllString(text, "$1…"))
}

// checkSample wants an order's values to be the same. Other answers depend on timing, so it wants only their fields.
func checkSample(t *testing.T, script string, sample, body []byte) {
	t.Helper()
	var compact bytes.Buffer
	apptest.Must(t, json.Compact(&compact, sample))
	request := script[strings.LastIndex("\n"+script, "\ncurl "):]
	if regexp.MustCompile(`^curl \S+/v1/(orders|customers)`).MatchString(request) {
		if !bytes.Equal(passingValues.ReplaceAll(compact.Bytes(), nil), passingValues.ReplaceAll(body, nil)) {
			t.Errorf("the page shows\n%s\nbut the answer is\n%s", &compact, body)
		}
		return
	}
	var shown, got map[string]json.RawMessage
	apptest.Must(t, json.Unmarshal(sample, &shown))
	apptest.Must(t, json.Unmarshal(body, &got))
	for field := range shown {
		if got[field] == nil {
			t.Errorf("the page shows %s, which the answer lacks: %s", field, body)
		}
	}
}

func TestEveryExampleRunsTwiceAndGetsTheAnswerThatThePageShows(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	environment := []string{"ORDERFEED_URL=" + c.URL, "ORDERFEED_API_KEY=" + c.Key, "RECEIVER_URL=" + receiver.URL}
	answers := map[string]map[string]json.RawMessage{}
	if !*update {
		recorded, err := os.ReadFile("answers.json")
		apptest.Must(t, err)
		apptest.Must(t, json.Unmarshal(recorded, &answers))
	}

	examples := examplePattern.FindAllStringSubmatch(fetch(t, "/docs", "").Body.String(), -1)
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, example := range examples {
		id, script := example[1], html.UnescapeString(example[2])
		if !strings.Contains(script, "curl ") {
			continue // A webhook is sent by the server.
		}
		for range 2 {
			status, body := runExample(t, script, environment)
			switch sample := answers[id][status]; {
			case id == "cancelExport" && (status == "200" || status == "409"): // Its example says so.
			case status[0] != '2':
				t.Errorf("%s got %s %s from:\n%s", id, status, body, script)
			case !json.Valid(body) || id == "watchExport" || !strings.Contains(script, "/v1/"): // These have no sample.
			case sample != nil:
				checkSample(t, script, sample, body)
			case *update:
				answers[id] = map[string]json.RawMessage{status: forReaders(body, c.URL, receiver.URL)}
			default:
				t.Errorf("%s has no sample of its answer %s; run this test with -update", id, status)
			}
		}
	}
	if *update {
		var recorded bytes.Buffer
		encoder := json.NewEncoder(&recorded)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		apptest.Must(t, encoder.Encode(answers))
		apptest.Must(t, os.WriteFile("answers.json", recorded.Bytes(), 0o644))
	}
}
