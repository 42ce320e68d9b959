package export

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/webhook/outbox"
	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/jobs"
)

const (
	// maxPageParts caps a page of exports by bytes: a part with its link is under a kilobyte.
	maxPageParts = paging.MaxPageBytes >> 10
	// removalTimeout is how long a DELETE waits for the object store before it leaves the files to the sweep.
	removalTimeout = 10 * time.Second
)

var parseExportStatus = input.OneOf(contract.ExportQueued, contract.ExportRunning, contract.ExportPartial,
	contract.ExportCompleted, contract.ExportFailed, contract.ExportCancelled)

func (s *Service) create(w http.ResponseWriter, r *httpapi.Request) error {
	spec, err := s.readSpec(r)
	if err != nil {
		return err
	}
	response, err := s.jobs.Accept(r.Context(), s.call(r, http.StatusAccepted), spec)
	if err != nil {
		return err
	}
	w.Header().Set("Retry-After", strconv.Itoa(minPollSeconds))
	return s.send(w, response)
}

// send answers a write with its export. A replayed answer may be of database format 1, which showed most of the
// callback URL and gave links the host that the first request named. So those are made again.
func (s *Service) send(w http.ResponseWriter, response idempotency.Response) (err error) {
	if response.Replayed {
		var export contract.Export
		if err := json.Unmarshal(response.Body, &export); err != nil {
			return fmt.Errorf("read the recorded answer: %w", err)
		}
		statusURL := outbox.StatusURL(s.PublicURL, export.ID)
		export.EventsURL = statusURL + strings.TrimPrefix(export.EventsURL, export.StatusURL)
		export.StatusURL = statusURL
		export.Request.CallbackURL = secreturl.Hide(export.Request.CallbackURL)
		response.Body, err = httpapi.Marshal(export)
		if err != nil {
			return err
		}
	}
	httpapi.Send(w, response)
	return nil
}

// call is a write that is answered with its export.
func (s *Service) call(r *httpapi.Request, status int) jobs.Call {
	respond := func(ctx context.Context, job jobs.Job) (idempotency.Response, error) {
		response := idempotency.Response{Status: status}
		if status == http.StatusAccepted {
			response.Location = exportsPath + "/" + job.ID
		}
		export, err := s.newView(r).show(ctx, job)
		if err == nil {
			response.Body, err = httpapi.Marshal(export)
		}
		return response, err
	}
	return jobs.Call{Tenant: r.Caller.Tenant, Key: r.IdempotencyKey, Respond: respond}
}

// find returns the job in the request's path, unless it has expired.
func (s *Service) find(r *httpapi.Request) (jobs.Job, error) {
	job, err := s.jobs.Get(r.Context(), r.Caller.Tenant, r.Var("id"))
	if err == nil && job.Expired() {
		err = contract.Errorf(contract.CodeExportExpired,
			"The export's files were kept until %s. Start a new one with POST /v1/exports.", contract.NewTime(job.ExpiresAt))
	}
	return job, err
}

func (s *Service) get(w http.ResponseWriter, r *httpapi.Request) error {
	job, err := s.find(r)
	if err != nil {
		return err
	}
	export, err := s.newView(r).show(r.Context(), job)
	if err != nil {
		return err
	}
	if !job.Status.Finished() {
		w.Header().Set("Retry-After", strconv.Itoa(export.PollAfterSeconds))
	}
	return httpapi.JSON(w, http.StatusOK, export)
}

func (s *Service) list(w http.ResponseWriter, r *httpapi.Request) error {
	status := input.Param(r.Query, "status", "", parseExportStatus)
	walk, err := paging.Begin[string](s.Keys, r, "exports", status, status != "")
	if err != nil {
		return err
	}
	limit := walk.Limit
	found, err := s.jobs.Page(r.Context(), r.Caller.Tenant, walk)
	for err == nil && len(found.Items) > 1 && countParts(found.Items) > maxPageParts {
		walk.Limit = len(found.Items) / 2
		found, err = s.jobs.Page(r.Context(), r.Caller.Tenant, walk)
	}
	if err != nil {
		return err
	}
	page := contract.Page[contract.Export]{Items: make([]contract.Export, len(found.Items)), Page: found.Page}
	page.Page.Limit = limit
	for i, job := range found.Items {
		page.Items[i], err = s.newView(r).show(r.Context(), job)
		if err != nil {
			return err
		}
	}
	return httpapi.JSON(w, http.StatusOK, page)
}

func countParts(page []jobs.Job) (count int) {
	for _, job := range page {
		count += job.PartsTotal()
	}
	return count
}

func (s *Service) cancel(w http.ResponseWriter, r *httpapi.Request) error {
	if err := input.NoFields(r.JSON); err != nil {
		return err
	}
	response, err := s.jobs.Cancel(r.Context(), s.call(r, http.StatusOK), r.Var("id"))
	if err != nil {
		return err
	}
	return s.send(w, response)
}

func (s *Service) delete(w http.ResponseWriter, r *httpapi.Request) error {
	var deleted jobs.Job
	respond := func(_ context.Context, job jobs.Job) (idempotency.Response, error) {
		deleted = job
		return idempotency.Response{Status: http.StatusNoContent}, nil
	}
	call := jobs.Call{Tenant: r.Caller.Tenant, Key: r.IdempotencyKey, Respond: respond}
	response, err := s.jobs.Delete(r.Context(), call, r.Var("id"))
	if err != nil {
		return err
	}
	if !response.Replayed {
		ctx, cancel := context.WithTimeout(r.Context(), removalTimeout)
		defer cancel()
		if err := s.jobs.RemoveUnwanted(ctx, s.Bucket, deleted); err != nil {
			s.Log.Warn("the files of a deleted export are left to the sweep", "export", deleted.ID, "error", err)
		}
	}
	httpapi.Send(w, response)
	return nil
}
