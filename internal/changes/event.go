package changes

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// envelopeBytes is about what an event's JSON has more than its version's BSON.
const envelopeBytes = 300

// Event is a contract.Event in JSON.
type Event struct {
	JSON   []byte
	Cursor []byte
	Type   contract.EventType
	tag    int32
}

// Memory holds the events that it rendered last. Using it again overwrites them.
type Memory struct {
	json   []byte
	events []Event
}

// Size is about how many bytes the Memory holds.
func (m *Memory) Size() int { return cap(m.json) + cap(m.events)*int(unsafe.Sizeof(Event{})) }

// Render makes the events of as many of a backlog's versions as fit a page. It stops before a version that was changed
// from outside, and fails if that is the first.
func (m *Memory) Render(backlog Backlog) (Batch, error) {
	backlog.Versions, _ = paging.Fit(backlog.Versions)
	all, err := m.Select(backlog, Selection{}, Size{Events: math.MaxInt, Bytes: math.MaxInt})
	if err != nil {
		return Batch{}, err
	}
	return Batch{After: backlog.After, Events: all.Events, Head: backlog.Head.Sequence}, nil
}

// Select is Render for a reader that wants only some events, some of their fields, or no more than a Size.
func (m *Memory) Select(backlog Backlog, selection Selection, most Size) (_ Selected, err error) {
	defer background.Recover(&err)
	if backlog.Err != nil {
		return Selected{}, backlog.Err
	}
	expected, size := min(len(backlog.Versions), most.Events), 0
	for _, version := range backlog.Versions[:expected] {
		size += len(version) + envelopeBytes
	}
	m.events, m.json = slices.Grow(m.events[:0], expected), slices.Grow(m.json[:0], min(size, most.Bytes))
	end := backlog.After
	for i, version := range backlog.Versions {
		if _, err := version.Content(); err != nil && i == 0 {
			return Selected{}, err
		} else if err != nil {
			break
		}
		stamp := version.Stamp()
		position := orderstore.Position{Epoch: end.Epoch, Sequence: end.Sequence + 1, Tag: stamp.Tag}
		if selection.matches(stamp) {
			taken := len(m.events)
			if taken == most.Events {
				break
			}
			m.add(envelope{
				tenant: backlog.Head.Tenant, position: position, kind: kindOf(stamp), subject: version.ID(), Stamp: stamp,
				afterReset: backlog.Head.Epoch.Reset,
			}, func(json []byte) []byte { return version.AppendJSON(json, selection.Fields...) })
			if taken > 0 && len(m.json) > most.Bytes {
				m.events = m.events[:taken]
				break
			}
		}
		end = position
	}
	return Selected{Events: m.events, End: end}, nil
}

// ResetEvent tells subscribers to reload. The events that follow it are those after the head's floor.
func ResetEvent(head orderstore.Head) Event {
	state := head.Floor.State()
	var memory Memory
	memory.add(envelope{
		tenant: head.Tenant, position: head.PositionOf(head.Floor), kind: contract.EventFeedReset,
		Stamp: codec.Stamp{UpdatedAt: time.Now(), DigestAfter: state.Digest},
	}, func(text []byte) []byte {
		data, _ := json.Marshal(state) // It holds two numbers.
		return append(text, data...)
	})
	return memory.events[0]
}

// envelope is all of an event but its data. Tenants, ids and statuses need no JSON escapes.
type envelope struct {
	codec.Stamp
	tenant   string
	position orderstore.Position
	kind     contract.EventType
	// subject is the order's id. A reset has none.
	subject    []byte
	afterReset bool
}

func (m *Memory) add(e envelope, appendData func([]byte) []byte) {
	json, start := m.json, len(m.json)
	json = e.appendID(append(json, `{"specversion":"1.0","id":"`...))
	json = append(append(json, `","source":"/orderfeed/`...), e.tenant...)
	json = append(append(json, `","type":"`...), e.kind...)
	if e.subject != nil {
		json = append(append(json, `","subject":"`...), e.subject...)
	}
	json = codec.AppendTime(append(json, `","time":"`...), e.UpdatedAt)
	json = appendSequence(append(json, `","datacontenttype":"application/json","sequence":"`...), e.position.Sequence)
	json = append(json, `","cursor":"`...)
	cursorStart := len(json)
	json = e.position.AppendCursor(json, e.tenant)
	cursor := json[cursorStart:]
	json = appendHex(append(json, `","digest":"`...), uint64(e.DigestAfter))
	if e.PreviousStatus != "" {
		json = append(append(json, `","previousstatus":"`...), e.PreviousStatus...)
	}
	json = codec.AppendMember(append(json, '"'), "action", e.Action)
	json = codec.AppendMember(json, "actor", e.Actor)
	m.json = append(appendData(append(json, `,"data":`...)), '}')
	m.events = append(m.events, Event{JSON: m.json[start:], Cursor: cursor, Type: e.kind, tag: e.position.Tag})
}

// appendID adds the epoch after a reset, because a restored order goes through its lost version numbers again.
func (e *envelope) appendID(json []byte) []byte {
	if e.subject == nil {
		return e.position.AppendCursor(append(json, "reset:"...), e.tenant)
	}
	json = strconv.AppendInt(append(append(json, e.subject...), ':'), e.Number, 10)
	if e.afterReset {
		json = appendHex(append(json, ':'), uint64(e.position.Epoch))
	}
	return json
}

func kindOf(stamp codec.Stamp) contract.EventType {
	switch {
	case stamp.Number == 1:
		return contract.EventOrderCreated
	case stamp.Deleted:
		return contract.EventOrderDeleted
	default:
		return contract.EventOrderUpdated
	}
}

func appendHex(json []byte, number uint64) []byte {
	return hex.AppendEncode(json, binary.BigEndian.AppendUint64(make([]byte, 0, 8), number))
}

func appendSequence(json []byte, sequence int64) []byte {
	const zeros = "00000000000000000000"
	digits := strconv.AppendInt(make([]byte, 0, len(zeros)), sequence, 10)
	return append(append(json, zeros[len(digits):]...), digits...)
}
