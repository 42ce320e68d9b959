package codec

import (
	"strconv"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// AppendJSON appends the order's JSON straight from its BSON. Every route, event and export uses it, so one version is
// the same bytes everywhere. Given fields, it writes only what contract.Selects.
func (v Version) AppendJSON(json []byte, fields ...string) []byte {
	json = append(append(append(json, `{"id":"`...), v.ID()...), '"')
	for rest := v.public(); len(rest) > 0; {
		kind, name, value, after := nextElement(rest)
		rest = after
		if len(fields) > 0 && !contract.Selects(fields, string(name)) {
			continue
		}
		json = append(appendString(append(json, ','), name), ':')
		json = appendValue(json, kind, value)
	}
	return append(json, '}')
}

func appendValue(json []byte, kind bson.Type, value []byte) []byte {
	switch kind {
	case bson.TypeString:
		return appendString(json, stringValue(value))
	case bson.TypeDateTime:
		return append(AppendTime(append(json, '"'), time.UnixMilli(intValue(value))), '"')
	case bson.TypeBoolean:
		return strconv.AppendBool(json, value[0] != 0)
	case bson.TypeEmbeddedDocument:
		return append(appendMembers(append(json, '{'), elements(value), true), '}')
	case bson.TypeArray:
		return append(appendMembers(append(json, '['), elements(value), false), ']')
	default: // nextElement lets only integers get here.
		return strconv.AppendInt(json, intValue(value), 10)
	}
}

func appendMembers(json, members []byte, named bool) []byte {
	for len(members) > 0 {
		kind, name, value, rest := nextElement(members)
		if named {
			json = append(appendString(json, name), ':')
		}
		json = appendValue(json, kind, value)
		members = rest
		if len(members) > 0 {
			json = append(json, ',')
		}
	}
	return json
}

// AppendTime appends a time in contract.TimeLayout, several times as fast as its AppendFormat.
func AppendTime(text []byte, t time.Time) []byte {
	t = t.UTC()
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	milli := t.Nanosecond() / int(time.Millisecond)
	text = append(text, "0000-00-00T00:00:00.000Z"...)
	written := text[len(text)-24:]
	pair := func(at, value int) { written[at], written[at+1] = '0'+uint8(value)/10, '0'+uint8(value)%10 }
	pair(0, year/100)
	pair(2, year%100)
	pair(5, int(month))
	pair(8, day)
	pair(11, hour)
	pair(14, minute)
	pair(17, second)
	pair(20, milli/10)
	written[22] += uint8(milli % 10)
	return text
}

// escapes holds the JSON escape of each ASCII character that needs one.
var escapes = func() (escapes [0x80]string) {
	for c := range ' ' {
		escapes[c] = `\u00` + strconv.FormatInt(int64(0x100+c), 16)[1:]
	}
	escapes['"'], escapes['\\'] = `\"`, `\\`
	escapes['\b'], escapes['\f'], escapes['\n'], escapes['\r'], escapes['\t'] = `\b`, `\f`, `\n`, `\r`, `\t`
	return escapes
}()

// mayEscape marks the bytes with which something to escape can start.
var mayEscape = func() (marks [256]bool) {
	for c, escape := range escapes {
		marks[c] = escape != ""
	}
	marks[0xc2], marks[0xe2] = true, true
	return marks
}()

// appendString quotes valid UTF-8. It also escapes U+0085, U+2028 and U+2029, at which some readers split lines.
func appendString(json, text []byte) []byte {
	json = append(json, '"')
	copied := 0
	for i := range text {
		if !mayEscape[text[i]] {
			continue
		}
		if escape, width := escapeAt(text[i:]); width > 0 {
			json = append(append(json, text[copied:i]...), escape...)
			copied = i + width
		}
	}
	return append(append(json, text[copied:]...), '"')
}

func escapeAt(text []byte) (escape string, width int) {
	switch {
	case text[0] < 0x80:
		return escapes[text[0]], 1
	case len(text) >= 2 && string(text[:2]) == "\u0085":
		return `\u0085`, 2
	case len(text) >= 3 && string(text[:3]) == "\u2028":
		return `\u2028`, 3
	case len(text) >= 3 && string(text[:3]) == "\u2029":
		return `\u2029`, 3
	}
	return "", 0
}
