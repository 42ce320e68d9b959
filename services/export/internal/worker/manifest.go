package worker

import (
	"bytes"
	"context"
	"io"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/jobs"
	"github.com/orderfeed/orderfeed/services/export/internal/partfile"
)

// complete checks a job whose parts are all ready, writes its manifest and ends it. Every attempt uploads the same bytes
// to the same keys, so a late one changes nothing.
func (p *Pool) complete(ctx context.Context, claim *jobs.Claim) error {
	job := claim.Job
	if err := job.CheckTotals(); err != nil {
		return err
	}
	// After a feed reset the job's cursor leads nowhere.
	head, err := p.Orders.Head(ctx, job.Tenant)
	if err != nil {
		return err
	}
	if err := head.Holds(job.At); err != nil {
		return err
	}
	parts, err := p.Jobs.Parts(ctx, job, 0)
	if err != nil {
		return err
	}
	var blank []jobs.Part
	for _, kind := range missingKinds(job) {
		part, err := p.uploadBlank(ctx, job, kind)
		if err != nil {
			return err
		}
		part.Index = len(parts)
		blank, parts = append(blank, part), append(parts, part)
	}
	manifest, err := httpapi.Marshal(manifestOf(job, parts))
	if err != nil {
		return err
	}
	data := bytes.NewReader(append(manifest, '\n'))
	if _, err := p.upload(ctx, job.Folder()+jobs.ManifestFile, "application/json", io.NewSectionReader(data, 0, data.Size())); err != nil {
		return err
	}
	return p.Jobs.Complete(ctx, claim, blank)
}

// missingKinds are those that get a part without records. A reader fails on a pattern of names that matches no file, and
// a table's reader needs the columns.
func missingKinds(job jobs.Job) (kinds []contract.PartKind) {
	// Programs may rely on such an export having no part.
	if job.Request.Format == contract.FormatJSONL && job.Records+job.Deletions == 0 {
		return nil
	}
	if job.Records == 0 {
		kinds = append(kinds, contract.PartOrders)
	}
	if job.Since != nil && job.Deletions == 0 {
		kinds = append(kinds, contract.PartDeletions)
	}
	return kinds
}

func (p *Pool) uploadBlank(ctx context.Context, job jobs.Job, kind contract.PartKind) (jobs.Part, error) {
	file := partfile.New(job.Request, kind, p.PartBytes)
	defer file.Recycle()
	return p.uploadPart(ctx, job.Folder()+string(kind)+"-none"+partfile.Extension(job.Request), file)
}

func manifestOf(job jobs.Job, parts []jobs.Part) contract.Manifest {
	// The manifest is handed to others, and a callback URL may hold a secret.
	job.Request.CallbackURL = ""
	manifest := contract.Manifest{
		FormatVersion: contract.ManifestFormatVersion, ExportID: job.ID, Request: job.Request,
		SnapshotAt: job.SnapshotAt(), Sequence: job.At.Sequence, FeedCursor: job.At.Cursor(job.Tenant), State: job.State(),
		RecordCount: job.Records, DeletedCount: job.Deletions, Digest: job.Written().Digest,
		ByteOrderMark: job.Request.EscapesFormulas(), Parts: make([]contract.ManifestPart, len(parts)),
	}
	for i, part := range parts {
		manifest.Parts[i] = contract.ManifestPart{
			Index: part.Index, Kind: part.Kind, File: partfile.Name(job.Request, part.Kind, part.Index), Key: part.Key,
			Records: part.Records, Bytes: part.Bytes, SHA256: part.SHA256,
		}
	}
	return manifest
}
