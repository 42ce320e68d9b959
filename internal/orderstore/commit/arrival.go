package commit

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Arrival is an order of a batch, by the names under which the tenant may have it already. Each may be empty.
type Arrival struct {
	Key            CreateKey
	ExternalID, ID string
	Fingerprint    Fingerprint
	// Compared says that Apply will Get the order that Find names, unless the arrival was Imported.
	Compared bool
}

// CreateKey identifies the input from which an order was made, for as long as the order lives.
type CreateKey string

// NewCreateKey shortens a caller's key to the form that is stored.
func NewCreateKey(key string) CreateKey { return CreateKey(shorten(key)) }

// Fingerprint stands for what an order's source held when it was last imported. It outlives the order, so that an
// import can be run again at any time without undoing what happened since.
type Fingerprint string

// NewFingerprint ties a caller's fingerprint to the arrival's names, as different orders may have the same one.
func NewFingerprint(arrival Arrival, fingerprint string) Fingerprint {
	// The lengths keep the parts apart.
	return Fingerprint(shorten(fmt.Sprintf("%d %d %d %s%s%s%s", len(arrival.Key), len(arrival.ExternalID), len(arrival.ID),
		arrival.Key, arrival.ExternalID, arrival.ID, fingerprint)))
}

func shorten(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:15])
}

// origin is what a version remembers of the batch that brought its order.
type origin struct {
	key         CreateKey
	fingerprint Fingerprint
}

func originOf(version codec.Version) origin {
	return origin{CreateKey(version.Text("createKey")), Fingerprint(version.Text(codec.FingerprintField))}
}

// names tells a tenant's orders by what an arrival may know of them.
type names struct {
	byExternalID  map[string]string
	byKey         map[CreateKey]string
	byID          map[string]string
	byFingerprint map[Fingerprint]string
}

func newNames() names {
	return names{map[string]string{}, map[CreateKey]string{}, map[string]string{}, map[Fingerprint]string{}}
}

// add takes in a live version, or those of its fields that name it.
func (n names) add(version codec.Version) {
	id, from := string(version.ID()), originOf(version)
	n.byID[id] = id
	if externalID := version.Text("externalId"); externalID != "" {
		n.byExternalID[externalID] = id
	}
	if from.key != "" {
		n.byKey[from.key] = id
	}
	if from.fingerprint != "" {
		n.byFingerprint[from.fingerprint] = id
	}
}

func (n names) remove(version codec.Version) {
	from := originOf(version)
	delete(n.byID, string(version.ID()))
	delete(n.byExternalID, version.Text("externalId"))
	delete(n.byKey, from.key)
	delete(n.byFingerprint, from.fingerprint)
}

func (n names) find(arrival Arrival) string {
	return cmp.Or(n.byKey[arrival.Key], n.byExternalID[arrival.ExternalID], n.byID[arrival.ID])
}

// Find returns the id of the live order that an arrival stands for, or "".
func (tx *Tx) Find(arrival Arrival) string { return tx.names.find(arrival) }

// Created returns the id of the live order that was created under the key, or "".
func (tx *Tx) Created(key CreateKey) string { return tx.names.byKey[key] }

// Imported returns the id of the order that was last imported with the fingerprint, or "". It may be deleted by now.
func (tx *Tx) Imported(fingerprint Fingerprint) string { return tx.names.byFingerprint[fingerprint] }

// Reimport is Replace for an order that has arrived again. The order takes the fingerprint even if nothing else differs.
func (tx *Tx) Reimport(order contract.Order, fingerprint Fingerprint) (err error) {
	switch slot := tx.orders[order.ID]; {
	case fingerprint == "":
		_, err = tx.Replace(order)
	case tx.Holds(order):
		tx.store(slot, slot.live.WithFingerprint(string(fingerprint)))
	default:
		_, err = tx.put(slot, order, origin{originOf(slot.live).key, fingerprint})
	}
	return err
}

// losesName reports whether an arrival could no longer find an order after this change.
func losesName(old codec.Version, next contract.Order) bool {
	externalID := old.Text("externalId")
	return next.Deleted || externalID != "" && externalID != next.ExternalID
}

// keptFingerprint is the fingerprint of an order that was deleted or got another external id.
type keptFingerprint struct {
	// Key is TENANT/FINGERPRINT.
	Key     string `bson:"_id"`
	OrderID string `bson:"orderId"`
}
