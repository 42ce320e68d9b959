package apptest

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/order/sample"
	"github.com/orderfeed/orderfeed/internal/testkit/apitest"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Caller is a user with a key, calling one server.
type Caller struct {
	*Server
	Tenant, Key string
	HTTP        *http.Client
	SDK         *client.Client
}

// Caller makes a key for the tenant. No scopes means all of them.
func (s *Server) Caller(tenant string, scopes ...contract.Scope) *Caller {
	s.t.Helper()
	if len(scopes) == 0 {
		scopes = contract.Scopes
	}
	key, err := apikeys.New(s.DB()).Create(s.t.Context(), tenant, scopes...)
	Must(s.t, err)
	return Caller{Tenant: tenant, Key: key}.At(s)
}

// At is the same user calling another server of the deployment.
func (c Caller) At(server *Server) *Caller {
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	server.t.Cleanup(transport.CloseIdleConnections)
	c.Server, c.HTTP = server, &http.Client{Transport: apitest.Transport(server.t, transport)}
	var err error
	c.SDK, err = client.New(server.URL, c.Key, client.WithHTTPClient(c.HTTP))
	Must(server.t, err)
	return &c
}

// Reply is a whole response.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte

	caller  *Caller
	request string
}

// Do sends a request, with headers as name, value, name, value. If there is no answer, the test fails and the Reply has
// status 0. It may be called from any goroutine.
func (c *Caller) Do(method, path, body string, headers ...string) *Reply {
	c.t.Helper()
	reply := &Reply{caller: c, request: method + " " + path}
	if err := reply.fetch(method, path, body, headers); err != nil {
		c.t.Errorf("%s: %v", reply.request, err)
	}
	return reply
}

func (r *Reply) fetch(method, path, body string, headers []string) error {
	request, err := http.NewRequest(method, r.caller.URL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+r.caller.Key)
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := r.caller.HTTP.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	r.Status, r.Header = response.StatusCode, response.Header
	r.Body, err = io.ReadAll(response.Body)
	return err
}

// Get sends a GET.
func (c *Caller) Get(path string, headers ...string) *Reply {
	c.t.Helper()
	return c.Do(http.MethodGet, path, "", headers...)
}

// Want ends the test unless the reply has the status.
func (r *Reply) Want(status int) *Reply {
	r.caller.t.Helper()
	if r.Status != status {
		r.caller.t.Fatalf("%s: got %d, want %d: %.600s", r.request, r.Status, status, r.Body)
	}
	return r
}

// WantError ends the test unless the reply is an error with the code and its status.
func (r *Reply) WantError(code contract.Code) contract.Error {
	r.caller.t.Helper()
	failure := Decode[contract.Error](r.Want(code.HTTPStatus()))
	if failure.Code != code {
		r.caller.t.Fatalf("%s: got %.600s, want %s", r.request, r.Body, code)
	}
	return failure
}

// Decode reads a reply's JSON.
func Decode[Body any](r *Reply) (body Body) {
	r.caller.t.Helper()
	if err := json.Unmarshal(r.Body, &body); err != nil {
		r.caller.t.Fatalf("%s: %v in %.600s", r.request, err, r.Body)
	}
	return body
}

// Create makes an order of one item, with any further JSON members, as `"note":"x"`.
func (c *Caller) Create(members ...string) contract.Order {
	c.t.Helper()
	return Decode[contract.Order](c.Do(http.MethodPost, "/v1/orders", OrderJSON(members...)).Want(http.StatusCreated))
}

// OrderJSON is a valid order of one item, with any further JSON members.
func OrderJSON(members ...string) string {
	required := []string{`"currency":"GBP"`, `"items":[{"sku":"A","quantity":2,"unitPrice":"2.55"}]`}
	return "{" + strings.Join(append(required, members...), ",") + "}"
}

// Seed creates sample orders in batches and returns their ids.
func (c *Caller) Seed(count int) (ids []string) {
	c.t.Helper()
	// Checking large batches against the description would take most of a test's time.
	sdk, err := client.New(c.URL, c.Key)
	Must(c.t, err)
	for batch := range sample.Batches(1, count) {
		created, err := sdk.CreateOrders(c.t.Context(), batch)
		Must(c.t, err)
		for _, result := range created.Results {
			if result.Error != nil {
				c.t.Fatal(result.Error)
			}
			ids = append(ids, result.ID)
		}
	}
	return ids
}

// Head is the server's digest.
func (c *Caller) Head() contract.HeadState {
	c.t.Helper()
	return Decode[contract.HeadState](c.Get("/v1/order-digest").Want(http.StatusOK))
}
