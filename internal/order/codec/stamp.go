package codec

import (
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Stamp is what an event tells about a version besides the order itself.
type Stamp struct {
	Number         int64
	Tag            int32
	UpdatedAt      time.Time
	Deleted        bool
	DigestAfter    contract.Digest
	PreviousStatus contract.Status
	// Action and Actor share the Version's memory.
	Action, Actor []byte
}

// Stamp reads in one pass what would take a search of the version each.
func (v Version) Stamp() (stamp Stamp) {
	for rest := elements(v); len(rest) > 0; {
		_, name, value, after := nextElement(rest)
		rest = after
		switch string(name) {
		case "version":
			stamp.Number = intValue(value)
		case "tag":
			stamp.Tag = int32(intValue(value))
		case "updatedAt":
			stamp.UpdatedAt = time.UnixMilli(intValue(value))
		case "deleted":
			stamp.Deleted = true
		case "digest":
			stamp.DigestAfter = contract.Digest(intValue(value))
		case "previousStatus":
			stamp.PreviousStatus = contract.Status(stringValue(value))
		case "action":
			stamp.Action = stringValue(value)
		case "actor":
			stamp.Actor = stringValue(value)
		}
	}
	return stamp
}

// AppendMember appends a further member to an unfinished JSON object, unless the text is empty.
func AppendMember(json []byte, name string, text []byte) []byte {
	if len(text) == 0 {
		return json
	}
	json = append(append(append(json, `,"`...), name...), `":`...)
	return appendString(json, text)
}
