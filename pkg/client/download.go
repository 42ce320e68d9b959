package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// DownloadOptions adjusts DownloadExport.
type DownloadOptions struct {
	// Parallel is how many parts are fetched at once; 4 by default.
	Parallel int
	// Reuse is the folder of an earlier download. A part that it has intact is copied from there, and not fetched.
	// A folder that does not exist, or holds no finished download, gives no parts.
	Reuse string
	// Progress is called after each change, never concurrently. It should return quickly.
	Progress func(DownloadProgress)
}

// DownloadProgress counts what is on disk, earlier runs included. The totals grow while the export runs.
type DownloadProgress struct {
	// Export is the job's latest state.
	Export            contract.Export
	Parts, PartsTotal int
	Bytes, BytesTotal int64
	// PartsCopied counts those of the Parts that this call took from the folder DownloadOptions.Reuse.
	PartsCopied int
}

// DownloadExport saves an export's parts in dir as they become ready, and then its manifest. A file gets its name only
// once its hash is checked. Called again after an interruption, it keeps what is intact and fetches the rest.
// It returns the export's last state.
func (c *Client) DownloadExport(ctx context.Context, id, dir string, options DownloadOptions) (contract.Export, error) {
	if export, err := c.GetExport(ctx, id); err != nil { // a mistyped id must not claim the folder
		return export, err
	}
	earlier, err := readEarlier(options.Reuse)
	if err != nil {
		return contract.Export{}, err
	}
	root, err := claimFolder(dir, id)
	if err != nil {
		return contract.Export{}, err
	}
	defer func() { _ = root.Close() }()
	d := &download{client: c, exportID: id, root: root, earlier: earlier, observe: options.Progress}

	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(1 + cmp.Or(max(options.Parallel, 0), 4)) // one more for the watcher
	group.Go(func() error {
		recorded := false
		for update, err := range c.WatchParts(groupCtx, id) {
			if err != nil {
				return err
			}
			if !recorded && len(update.Ready) > 0 {
				_, extension, _ := strings.Cut(update.Ready[0].File, ".")
				if err := writeClaim(root, id, extension); err != nil {
					return err
				}
				recorded = true
			}
			d.report(func(p *DownloadProgress) {
				p.Export, p.PartsTotal = update.Export, update.Export.Progress.PartsTotal
				for _, part := range update.Ready {
					p.BytesTotal += part.Bytes
				}
			})
			for _, part := range update.Ready {
				group.Go(func() error { return d.savePart(groupCtx, part) })
			}
		}
		return nil
	})
	err = group.Wait()
	if err == nil {
		err = d.saveManifest(ctx, d.progress.Export)
	}
	return d.progress.Export, err
}

type download struct {
	client   *Client
	exportID string
	root     *os.Root
	earlier  earlierFiles
	observe  func(DownloadProgress)

	mu       sync.Mutex
	progress DownloadProgress
}

func (d *download) report(change func(*DownloadProgress)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change(&d.progress)
	if d.observe != nil {
		d.observe(d.progress)
	}
}

// meter reports the bytes of one part as they pass to w.
type meter struct {
	download *download
	w        io.Writer
	counted  int64
}

func (m *meter) Write(data []byte) (int, error) {
	n, err := m.w.Write(data)
	m.add(int64(n))
	return n, err
}

func (m *meter) add(n int64) {
	m.counted += n
	m.download.report(func(p *DownloadProgress) { p.Bytes += n })
}

func (d *download) savePart(ctx context.Context, part contract.ExportPart) error {
	if err := cmp.Or(ctx.Err(), checkFileName(part.File)); err != nil {
		return err
	}
	if d.holds(part) {
		d.report(func(p *DownloadProgress) { p.Parts, p.Bytes = p.Parts+1, p.Bytes+part.Bytes })
		return nil
	}
	// A manifest from an earlier run would mark the folder as complete, though this part is missing or damaged.
	for _, name := range []string{ManifestFile, part.File} {
		if err := d.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	file, err := d.root.OpenFile(part.File+partialSuffix, os.O_RDWR|os.O_CREATE, fileMode)
	if err != nil {
		return err
	}
	if err := d.fill(ctx, file, part); err != nil {
		return errors.Join(err, file.Close())
	}
	if err := publish(d.root, file, part.File); err != nil {
		return err
	}
	d.report(func(p *DownloadProgress) { p.Parts++ })
	return nil
}

// holds reports whether an earlier run left the part whole.
func (d *download) holds(part contract.ExportPart) bool {
	file, err := d.root.Open(part.File)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	return copyChecked(io.Discard, file, part) == nil
}

// fill copies the part from the earlier folder, or else hashes what the partial file already has and appends the rest.
func (d *download) fill(ctx context.Context, file *os.File, part contract.ExportPart) error {
	copied, err := d.earlier.copyTo(file, part)
	if err != nil {
		return err
	}
	if copied {
		d.report(func(p *DownloadProgress) { p.PartsCopied, p.Bytes = p.PartsCopied+1, p.Bytes+part.Bytes })
		return nil
	}
	counter := &meter{download: d, w: io.Discard}
	writer := newPartWriter(counter, part)
	kept, err := io.Copy(writer, io.LimitReader(file, part.Bytes))
	if err := cmp.Or(err, file.Truncate(kept)); err != nil {
		return err
	}
	counter.w = file
	return d.client.completePart(ctx, d.exportID, writer, func() error {
		counter.add(-counter.counted)
		return empty(file)
	})
}

func (d *download) saveManifest(ctx context.Context, export contract.Export) error {
	// A finished folder stays valid even if the object store has lost its copy.
	if saved, err := d.root.ReadFile(ManifestFile); err == nil && describes(saved, export) {
		return d.root.Remove(claimFile)
	}
	find := func(export contract.Export) string { return *cmp.Or(export.ManifestURL, new("")) }
	var data bytes.Buffer
	if err := d.client.copyLink(ctx, &data, link{export.ID, find(export), find}, 0); err != nil {
		return fmt.Errorf("manifest of export %s: %w", export.ID, err)
	}
	if !describes(data.Bytes(), export) {
		return fmt.Errorf("%w: the manifest does not describe the parts of %s", ErrCorrupt, export.ID)
	}
	if err := writeWhole(d.root, ManifestFile, data.Bytes()); err != nil {
		return err
	}
	return d.root.Remove(claimFile)
}

// describes reports whether the manifest lists exactly the files that were saved, at the export's position.
func describes(manifestJSON []byte, export contract.Export) bool {
	var manifest contract.Manifest
	if decode(manifestJSON, &manifest) != nil {
		return false
	}
	saved := map[string]string{}
	for _, part := range export.Parts {
		if part.Status == contract.PartReady {
			saved[part.File] = part.SHA256
		}
	}
	for _, part := range manifest.Parts {
		if hash, ok := saved[part.File]; !ok || hash != part.SHA256 {
			return false
		}
		delete(saved, part.File)
	}
	return len(saved) == 0 && manifest.ExportID == export.ID && manifest.Sequence == export.Sequence
}
