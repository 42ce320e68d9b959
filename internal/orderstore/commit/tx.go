package commit

import (
	"crypto/sha256"
	"encoding/base64"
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

	// orders and holders know only what the group's writes said that they need, and what they changed.
	orders  map[string]*slot
	holders map[string]string // external id to order id
	created map[CreateKey]string
	changed []*slot
	history []codec.Version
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

func newTx(head orderstore.Head, headIsNew bool) *Tx {
	now := contract.NewTime(time.Now()).Time
	if now.Before(head.Time) {
		now = head.Time
	}
	return &Tx{
		head: head, now: now, headIsNew: headIsNew, start: head.Mark,
		orders: map[string]*slot{}, holders: map[string]string{}, created: map[CreateKey]string{},
	}
}

// Now is the updatedAt of the transaction's versions: the time, but never earlier than the tenant's last change.
func (tx *Tx) Now() contract.Time { return contract.Time{Time: tx.now} }

// Get returns the live version of the order that the Write named, or NOT_FOUND. If the order was changed from outside it
// fails with DIGEST_MISMATCH, as a new version would pass that change off as committed.
func (tx *Tx) Get(id string) (codec.Version, error) {
	slot := tx.orders[id]
	if slot == nil || slot.live == nil {
		return nil, orderstore.ErrNoOrder()
	}
	if _, err := slot.live.Content(); err != nil {
		return nil, err
	}
	return slot.live, nil
}

// CreateKey identifies the input from which an order was made, for as long as the order lives. It lets an import of any
// size be run again at any time. The zero value is no key.
type CreateKey string

// NewCreateKey shortens a caller's key to the form that is stored.
func NewCreateKey(key string) CreateKey {
	sum := sha256.Sum256([]byte(key))
	return CreateKey(base64.RawURLEncoding.EncodeToString(sum[:15]))
}

func createKeyOf(version codec.Version) CreateKey { return CreateKey(version.Text("createKey")) }

// Created returns the id of the live order that was created under the key, or "".
func (tx *Tx) Created(key CreateKey) string { return tx.created[key] }

// Create stores a new order, giving it its id, version and updatedAt.
func (tx *Tx) Create(order contract.Order, key CreateKey) (codec.Version, error) {
	order.ID = ids.At(orderstore.IDPrefix, order.CreatedAt.Time, tx.head.Sequence+1)
	return tx.put(&slot{key: tx.head.Tenant + "/" + order.ID}, order, key)
}

// Replace makes the order the next version of the one that Get returned, unless it has the same content.
func (tx *Tx) Replace(order contract.Order) (codec.Version, error) {
	slot := tx.orders[order.ID]
	order.Version, order.UpdatedAt = slot.live.Number(), contract.Time{Time: slot.live.UpdatedAt()}
	if slot.live.Holds(&order) {
		return slot.live, nil
	}
	return tx.put(slot, order, createKeyOf(slot.live))
}

// Delete replaces the order that Get returned with its tombstone, and returns that.
func (tx *Tx) Delete(order contract.Order) (codec.Version, error) {
	return tx.put(tx.orders[order.ID], schema.Tombstone(order), "")
}

// put advances the head by one version.
func (tx *Tx) put(slot *slot, order contract.Order, key CreateKey) (codec.Version, error) {
	if holder, taken := tx.holders[order.ExternalID]; taken && holder != order.ID {
		duplicate := contract.FieldError(contract.CodeDuplicateExternalID,
			contract.Detail{Field: "externalId", Reason: "is that of order " + holder})
		duplicate.ExistingID = holder
		return nil, duplicate
	}
	old := slot.live
	version, head, err := tx.next(old, order, key)
	if err != nil {
		return nil, err
	}
	tx.head = head
	tx.orders[order.ID] = slot
	tx.made += len(version) + len(old)
	if !slot.changed {
		slot.changed = true
		tx.changed = append(tx.changed, slot)
	}
	if old != nil {
		delete(tx.holders, old.Text("externalId"))
		delete(tx.created, createKeyOf(old))
		tx.history = append(tx.history, old.Retired(head.Sequence))
	}
	if order.Deleted {
		slot.live = nil
		tx.history = append(tx.history, version.Retired(head.Sequence))
		return version, nil
	}
	slot.live = version
	if key != "" {
		tx.created[key] = order.ID
	}
	if order.ExternalID != "" {
		tx.holders[order.ExternalID] = order.ID
	}
	return version, nil
}

// next makes the version that follows old, which is nil for a new order, and the head after it.
func (tx *Tx) next(old codec.Version, order contract.Order, key CreateKey) (codec.Version, orderstore.Head, error) {
	head := tx.head
	head.Sequence++
	head.Tag, head.Time = orderstore.NewTag(), tx.now
	header := codec.Header{
		Tenant: head.Tenant, Sequence: head.Sequence, Tag: head.Tag, PreviousTag: tx.head.Tag, CreateKey: string(key),
		Action: contract.ActionCreate, Actor: tx.actor,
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
