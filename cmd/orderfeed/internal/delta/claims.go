package delta

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// A claim is a file in workFolder that stands for one export on the server. It is written before the export is asked
// for and removed after the export is deleted, so a run that is killed leaves no export that later runs cannot find.
// Its name is the export's idempotency key.
type claim struct {
	// ExportID is empty until the server has answered.
	ExportID string `json:"exportId"`
}

const claimSuffix = ".export"

func newClaimName(version int64) string {
	return fmt.Sprintf("%020d-%s%s", version, strings.ToLower(rand.Text()), claimSuffix)
}

// createExport returns the same export for every call with one claim.
func (s *syncer) createExport(ctx context.Context, claimName string) (contract.Export, error) {
	request := contract.ExportRequest{Format: contract.FormatParquet, Compression: contract.CompressionZstd, Announce: new(false)}
	return s.api.CreateExport(ctx, request, client.IdempotencyKey("delta-"+claimName))
}

// startExport claims an export and starts it.
func (s *syncer) startExport(ctx context.Context, claimName string) (contract.Export, error) {
	path := workFolder + claimName
	if err := s.storage.Write(ctx, path, mustJSON(claim{})); err != nil {
		return contract.Export{}, err
	}
	if err := s.checkCreateRefuses(ctx, path); err != nil {
		return contract.Export{}, err
	}
	export, err := s.createExport(ctx, claimName)
	if err != nil {
		return contract.Export{}, err
	}
	return export, s.storage.Write(ctx, path, mustJSON(claim{ExportID: export.ID}))
}

// checkCreateRefuses finds an S3 server that ignores If-None-Match, where one run could overwrite another's commit.
func (s *syncer) checkCreateRefuses(ctx context.Context, path string) error {
	// Another run may delete the claim once, after which one Create rightly succeeds.
	for range 2 {
		err := s.storage.Create(ctx, path, mustJSON(claim{}))
		if errors.Is(err, fs.ErrExist) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("the server of %s ignores If-None-Match, so commits there are not safe; upgrade it or use another", s.storage)
}

// dropClaim deletes a claim's export, and then the claim.
func (s *syncer) dropClaim(ctx context.Context, name string) error {
	data, err := s.storage.Read(ctx, workFolder+name)
	if err != nil {
		return ignoreMissing(err)
	}
	var claimed claim
	if json.Unmarshal(data, &claimed) != nil || claimed.ExportID == "" {
		export, err := s.createExport(ctx, name)
		// The key is refused if another release made the export with other options. That one is left to expire.
		if err != nil && !contract.HasCode(err, contract.CodeIdempotencyKeyReused) {
			return fmt.Errorf("find the export of an earlier run: %w", err)
		}
		claimed.ExportID = export.ID
	}
	if claimed.ExportID != "" {
		if err := s.api.DeleteExport(ctx, claimed.ExportID); err != nil && !exportIsGone(err) {
			return fmt.Errorf("delete export %s: %w", claimed.ExportID, err)
		}
	}
	return s.storage.Delete(ctx, []string{workFolder + name})
}

func exportIsGone(err error) bool {
	return contract.HasCode(err, contract.CodeNotFound) || contract.HasCode(err, contract.CodeExportExpired)
}
