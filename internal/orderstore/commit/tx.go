package commit

import (
	"time"

	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// Tx is one tenant's orders inside a transaction, with the changes of the writes ahead in the same group.
// A method that fails changes nothing.
type Tx struct {
	head orderstore.Head
	now  time.Time
	// headIsNew and start tell how the head was found.
	headIsNew bool
	start     orderstore.Mark
	// action and actor are those of the write that is being applied.
	action contract.Action
	actor  string

	// orders and names know only what the group's writes said that they need, and what they changed.
	orders  map[string]*slot
	names   names
	changed []*slot
	history []codec.Version
	kept    []keptFingerprint
	// made is the bytes of all the versions that were made or retired.
	made int
}

// slot is one order's live version, which is nil once it is deleted.
type slot struct {
	key     string
	live    codec.Version
	stored  bool
	changed bool
}

func newTx(head orderstore.Head, headIsNew bool, known names) *Tx {
	now := contract.NewTime(time.Now()).Time
	if now.Before(head.Time) {
		now = head.Time
	}
	return &Tx{head: head, now: now, headIsNew: headIsNew, start: head.Mark, orders: map[string]*slot{}, names: known}
}

// Now is the updatedAt of the transaction's versions: the time, but never earlier than the tenant's last change.
func (tx *Tx) Now() contract.Time { return contract.Time{Time: tx.now} }

// Get returns the live version of the order that the Write named, or NOT_FOUND. If the order was changed from outside it
// fails with DIGEST_MISMATCH, as a new version would pass that change off as committed.
func (tx *Tx) Get(id string) (codec.Version, error) {
	slot := tx.orders[id]
	if slot == nil && tx.names.byID[id] != "" {
		return nil, contract.Errorf(contract.CodePayloadTooLarge,
			"The stored orders of this batch pass %d MiB together. Send this order again, in a smaller batch.", maxComparedBytes>>20)
	}
	if slot == nil || slot.live == nil {
		return nil, orderstore.ErrNoOrder()
	}
	if _, err := slot.live.Content(); err != nil {
		return nil, err
	}
	return slot.live, nil
}

// Create stores a new order, giving it its id, version and updatedAt.
func (tx *Tx) Create(order contract.Order, arrival Arrival) (codec.Version, error) {
	order.ID = ids.At(orderstore.IDPrefix, order.CreatedAt.Time, tx.head.Sequence+1)
	return tx.put(&slot{key: tx.head.Tenant + "/" + order.ID}, order, origin{arrival.Key, arrival.Fingerprint})
}

// Holds reports whether the order has the same content as the one that Get returned.
func (tx *Tx) Holds(order contract.Order) bool {
	live := tx.orders[order.ID].live
	order.Version, order.UpdatedAt = live.Number(), contract.Time{Time: live.UpdatedAt()}
	return live.Holds(&order)
}

// Replace makes the order the next version of the one that Get returned, unless it has the same content.
func (tx *Tx) Replace(order contract.Order) (codec.Version, error) {
	slot := tx.orders[order.ID]
	if tx.Holds(order) {
		return slot.live, nil
	}
	return tx.succeed(slot, order, originOf(slot.live))
}

// Delete replaces the order that Get returned with its tombstone, and returns that.
func (tx *Tx) Delete(order contract.Order) (codec.Version, error) {
	return tx.succeed(tx.orders[order.ID], schema.Tombstone(order), origin{})
}

// succeed is put for a change that no import made. If an import could then no longer find the order, the order's
// fingerprint is kept apart from it.
func (tx *Tx) succeed(slot *slot, order contract.Order, from origin) (codec.Version, error) {
	fingerprint := originOf(slot.live).fingerprint
	if fingerprint == "" || !losesName(slot.live, order) {
		return tx.put(slot, order, from)
	}
	version, err := tx.put(slot, order, origin{key: from.key})
	if err == nil {
		tx.kept = append(tx.kept, keptFingerprint{tx.head.Tenant + "/" + string(fingerprint), order.ID})
		tx.names.byFingerprint[fingerprint] = order.ID
	}
	return version, err
}

// put advances the head by one version.
func (tx *Tx) put(slot *slot, order contract.Order, from origin) (codec.Version, error) {
	if holder, taken := tx.names.byExternalID[order.ExternalID]; taken && holder != order.ID {
		duplicate := contract.FieldError(contract.CodeDuplicateExternalID,
			contract.Detail{Field: "externalId", Reason: "is that of order " + holder})
		duplicate.ExistingID = holder
		return nil, duplicate
	}
	old := slot.live
	version, head, err := tx.next(old, order, from)
	if err != nil {
		return nil, err
	}
	tx.head = head
	tx.orders[order.ID] = slot
	tx.made += len(old)
	if old != nil {
		tx.history = append(tx.history, old.Retired(head.Sequence))
	}
	if order.Deleted {
		tx.store(slot, nil)
		tx.history = append(tx.history, version.Retired(head.Sequence))
	} else {
		tx.store(slot, version)
	}
	return version, nil
}

// store makes a version the slot's live one.
func (tx *Tx) store(slot *slot, live codec.Version) {
	if slot.live != nil {
		tx.names.remove(slot.live)
	}
	if live != nil {
		tx.names.add(live)
	}
	slot.live = live
	tx.made += len(live)
	if !slot.changed {
		slot.changed = true
		tx.changed = append(tx.changed, slot)
	}
}

// next makes the version that follows old, which is nil for a new order, and the head after it.
func (tx *Tx) next(old codec.Version, order contract.Order, from origin) (codec.Version, orderstore.Head, error) {
	head := tx.head
	head.Sequence++
	head.Tag, head.Time = orderstore.NewTag(), tx.now
	header := codec.Header{
		Tenant: head.Tenant, Sequence: head.Sequence, Tag: head.Tag, PreviousTag: tx.head.Tag,
		Action: contract.ActionCreate, Actor: tx.actor, CreateKey: string(from.key), Fingerprint: string(from.fingerprint),
	}
	order.Version, order.UpdatedAt = 1, tx.Now()
	if old != nil {
		header.Action = tx.action
		order.Version = old.Number() + 1
		head.Count--
		head.SignedDigest -= int64(old.Digest())
		head.SignedContent -= int64(old.SealedContent())
		if status := contract.Status(old.Text("status")); status != order.Status && !order.Deleted {
			header.PreviousStatus = status
		}
	}
	if order.Deleted {
		header.Action = contract.ActionDelete
	} else {
		head.Count++
		head.SignedDigest += int64(contract.OrderDigest(order.ID, order.Version))
	}
	header.After = head.State()
	version := codec.Encode(&order, header)
	if !order.Deleted {
		head.SignedContent += int64(version.SealedContent())
	}
	return version, head, version.CheckSize()
}
