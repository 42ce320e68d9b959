package delta

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

// The properties of a table that a run sets.
const (
	formatProperty = "orderfeed.formatVersion"
	serverProperty = "orderfeed.serverId"
	tenantProperty = "orderfeed.tenant"
	// retentionProperty makes other engines keep replaced files for as long as we do.
	retentionProperty = "delta.deletedFileRetentionDuration"
	// statsProperty makes Spark use statistics beyond a table's first 32 columns, and keeps engines that rewrite files
	// from putting personal data in the log.
	statsProperty = "delta.dataSkippingStatsColumns"
)

// formatVersion is that of the file names, the properties, the claims and the snapshot in a commit.
const formatVersion = "1"

// plainProtocol is what every engine reads and writes.
var plainProtocol = protocol{MinReaderVersion: 1, MinWriterVersion: 2}

// errUnfit marks a table that no later run could write to either.
var errUnfit = errors.New("sync into an empty folder")

// checkOwner refuses all but an empty folder and a table that we made for this tenant and can still write to.
func checkOwner(storage Storage, t *table, me contract.Me) error {
	if t.version == noVersion {
		return checkEmpty(storage, t)
	}
	properties := t.metadata.Configuration
	switch {
	case properties[formatProperty] == "":
		return fmt.Errorf("%s is a Delta Lake table that orderfeed did not make; %w", storage, errUnfit)
	case properties[formatProperty] != formatVersion:
		return fmt.Errorf("%s has format %s, and this release knows format %s; upgrade orderfeed, or %w",
			storage, properties[formatProperty], formatVersion, errUnfit)
	case properties[serverProperty] != me.ServerID || properties[tenantProperty] != me.Tenant:
		return fmt.Errorf("%w: %s holds tenant %q of server %s, and the API key is for tenant %q of server %s; %w",
			replica.ErrOtherSource, storage, properties[tenantProperty], properties[serverProperty], me.Tenant, me.ServerID, errUnfit)
	}
	if feature := unsupportedFeature(t); feature != "" {
		return fmt.Errorf("another engine has given %s %s, which orderfeed cannot honour; %w", storage, feature, errUnfit)
	}
	return nil
}

// checkEmpty allows for the files of a first run that has not committed, and for what a file system adds by itself.
func checkEmpty(storage Storage, t *table) error {
	for _, file := range t.dataFiles {
		ours := file.Name == logFolder || file.Name == workFolder || dataName.MatchString(file.Name) && versionInName(file.Name) == 0
		if !ours && !strings.HasPrefix(file.Name, ".") && file.Name != "lost+found/" {
			return fmt.Errorf("%s holds %s, but no Delta Lake log; %w", storage, file.Name, errUnfit)
		}
	}
	return nil
}

// unsupportedFeature names a rule for writers that our commits would break, if there is one.
func unsupportedFeature(t *table) string {
	switch {
	case t.protocol.MinReaderVersion > plainProtocol.MinReaderVersion || t.protocol.MinWriterVersion > plainProtocol.MinWriterVersion:
		return fmt.Sprintf("the features of reader version %d and writer version %d",
			t.protocol.MinReaderVersion, t.protocol.MinWriterVersion)
	case strings.EqualFold(t.metadata.Configuration["delta.appendOnly"], "true"):
		return "the property delta.appendOnly"
	case strings.Contains(t.metadata.SchemaString, `"delta.invariants"`):
		return "a column invariant"
	case len(t.metadata.PartitionColumns) > 0:
		return "partitions"
	}
	return ""
}

func retentionText(retain time.Duration) string {
	return fmt.Sprintf("interval %d seconds", int64(retain/time.Second))
}

// nextMetadata is the table's metadata with our columns and properties. It keeps what users have added.
func nextMetadata(t *table, columns columnType, me contract.Me, retain time.Duration) metadata {
	next := t.metadata
	if t.version == noVersion {
		next.ID = uuid.NewString()
		next.CreatedTime = time.Now().UnixMilli()
	}
	next.Format = fileFormat{Provider: "parquet", Options: map[string]string{}}
	next.PartitionColumns = []string{}
	next.SchemaString = string(mustJSON(columns))
	next.Configuration = map[string]string{}
	maps.Copy(next.Configuration, t.metadata.Configuration)
	maps.Copy(next.Configuration, map[string]string{
		formatProperty:    formatVersion,
		serverProperty:    me.ServerID,
		tenantProperty:    me.Tenant,
		retentionProperty: retentionText(retain),
		statsProperty:     strings.Join(statsColumns(columns), ","),
	})
	return next
}
