package relay

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// tailLookups is how many tenants' last messages are asked for at once.
const tailLookups = 16

// progress is how far a tenant's events have been stored in a stream.
type progress struct {
	Tenant              string `bson:"_id"`
	orderstore.Position `bson:",inline"`
	// Stream and StreamSequence name the message that brought the tenant to the position.
	Stream         string `bson:"stream"`
	StreamSequence uint64 `bson:"streamSeq"`
	// LastReset is the position of the last feed.reset.
	LastReset orderstore.Position `bson:"lastReset"`
}

// notes keeps each tenant's progress in MongoDB, a little late. The stream's own last message overrules a note; the
// note is for when the stream has none.
type notes struct{ collection *mongo.Collection }

func (n notes) load(ctx context.Context) (map[string]progress, error) {
	all, err := mongodb.FindAll[bson.Raw](ctx, n.collection, bson.M{}, options.Find().SetBatchSize(10_000))
	if err != nil {
		return nil, fmt.Errorf("read the relay's progress: %w", err)
	}
	byTenant := make(map[string]progress, len(all))
	for _, document := range all {
		// A damaged note counts as none, and the next save replaces it.
		var note progress
		if bson.Unmarshal(document, &note) == nil {
			byTenant[note.Tenant] = note
		}
	}
	return byTenant, nil
}

// of returns a tenant's note, which is zero if there is none.
func (n notes) of(ctx context.Context, tenant string) (progress, error) {
	note, err := mongodb.FindOne[progress](ctx, n.collection, bson.M{"_id": tenant})
	if err != nil && !errors.Is(err, mongo.ErrNoDocuments) {
		return note, fmt.Errorf("read the relay's progress: %w", err)
	}
	return note, nil
}

func (n notes) save(ctx context.Context, byTenant map[string]progress) error {
	if len(byTenant) == 0 {
		return nil
	}
	writes := make([]mongo.WriteModel, 0, len(byTenant))
	for tenant, note := range byTenant {
		replace := mongo.NewReplaceOneModel().SetFilter(bson.M{"_id": tenant}).SetReplacement(note)
		writes = append(writes, replace.SetUpsert(true))
	}
	_, err := n.collection.BulkWrite(ctx, writes, options.BulkWrite().SetOrdered(false))
	return err
}

// locate finds where each tenant stands in the stream at the chain's start. It leaves out those that were never relayed.
func (r *Relay) locate(ctx context.Context, chain *chain) (map[string]progress, error) {
	noted, err := r.notes.load(ctx)
	if err != nil {
		return nil, err
	}
	found, err := readTails(ctx, chain, noted)
	if err != nil {
		return nil, err
	}
	heads, err := r.store.Heads(ctx)
	if err != nil {
		return nil, err
	}
	hasHead := make(map[string]bool, len(heads))
	for _, head := range heads {
		hasHead[head.Tenant] = true
		note, isNoted := noted[head.Tenant]
		if _, hasTail := found[head.Tenant]; !hasTail && isNoted {
			found[head.Tenant] = note.withoutTail(chain, head)
		}
	}
	// A restored backup may lack a tenant altogether. A head with a new epoch gets its subscribers their feed.reset.
	for tenant := range found {
		if !hasHead[tenant] {
			if _, err := r.store.Head(ctx, tenant); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

// withoutTail is where a tenant with this note stands in a stream that has none of its messages.
func (note progress) withoutTail(chain *chain, head orderstore.Head) progress {
	agedOut := note.Stream == chain.streamID() && note.StreamSequence < chain.opened.State.FirstSeq
	if agedOut || head.Err != nil || head.Holds(note.Position) != nil {
		return note
	}
	// The messages were lost. All that is retained goes out again, and so does a feed.reset that stood before it.
	note.Position = head.PositionOf(head.Floor)
	if note.LastReset == note.Position {
		note.Sequence--
	}
	return note
}

// readTails reads the progress of the tenants that have messages in the stream.
func readTails(ctx context.Context, chain *chain, noted map[string]progress) (map[string]progress, error) {
	tenants := map[string]bool{}
	for subject := range chain.opened.State.Subjects {
		tenant, _, _ := strings.Cut(strings.TrimPrefix(subject, contract.SubjectPrefix), ".")
		tenants[tenant] = true
	}
	var mutex sync.Mutex
	tails := make(map[string]progress, len(tenants))
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.SetLimit(tailLookups)
	for tenant := range tenants {
		lookups.Go(func() error {
			background.Alive(ctx)
			last, err := lastRelayed(ctx, chain.broker, tenant, noted[tenant].StreamSequence)
			if position, ok := last.position(tenant); ok {
				mutex.Lock()
				defer mutex.Unlock()
				tails[tenant] = progress{
					Tenant: tenant, Position: position, LastReset: noted[tenant].LastReset,
					Stream: chain.streamID(), StreamSequence: last.sequence,
				}
			}
			return err
		})
	}
	return tails, lookups.Wait()
}

// lastRelayed finds the last of the tenant's messages that a relay sent. NATS can only search forwards, so if somebody
// else's message hides it, the search runs from the hint and, failing that, from the stream's start.
func lastRelayed(ctx context.Context, broker *broker, tenant string, hint uint64) (stored, error) {
	subjects := contract.SubjectPrefix + tenant + ".>"
	last, err := broker.find(ctx, lookup{LastOn: subjects})
	if _, relayed := last.position(tenant); relayed || err != nil {
		return last, err
	}
	var found stored
	for _, from := range []uint64{max(hint, 1), 1} {
		for from < last.sequence {
			next, err := broker.find(ctx, lookup{Sequence: from, NextOn: subjects})
			if err != nil {
				return stored{}, err
			}
			if _, relayed := next.position(tenant); relayed {
				found = next
			}
			from = max(from, next.sequence) + 1
		}
		if found.sequence > 0 {
			break
		}
	}
	return found, nil
}
