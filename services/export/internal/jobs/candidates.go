package jobs

import (
	"slices"
	"sort"
	"strings"
)

const (
	// An export may have partsPerFullPart times the parts that its orders need, and spareParts for its small first and last
	// ranges. If it has more, a repeat joins some.
	partsPerFullPart = 1.5
	spareParts       = 12
	// maxJoinedFill is above 1, as four slices are only about a full part.
	maxJoinedFill = 1.1
	// fullBytesShare leaves room below the size at which a part ends early.
	fullBytesShare = 0.8
)

// candidates are a base's parts, in the order of their ranges, while the changes since are read.
type candidates struct {
	parts     []Part
	changed   []bool
	unchanged int
}

func newCandidates(parts []Part, writer string) *candidates {
	parts = slices.DeleteFunc(parts, func(part Part) bool { return part.Range == nil || part.Writer != writer })
	slices.SortFunc(parts, func(a, b Part) int { return strings.Compare(a.Range.After, b.Range.After) })
	return &candidates{parts: parts, changed: make([]bool, len(parts)), unchanged: len(parts)}
}

// noteChange marks the part whose range has the id, and reports whether any part is still unchanged.
func (c *candidates) noteChange(id []byte) bool {
	i := sort.Search(len(c.parts), func(i int) bool { return c.parts[i].Range.After >= string(id) }) - 1
	if i >= 0 && !c.changed[i] && (c.parts[i].Range.Through == "" || string(id) <= c.parts[i].Range.Through) {
		c.changed[i] = true
		c.unchanged--
	}
	return c.unchanged > 0
}

// reusable returns the parts to copy. It leaves out the changed ones, and those that are to be joined.
func (c *candidates) reusable(limits Limits) (parts []Part) {
	rewrite := slices.Clone(c.changed)
	// A repeat after no change stays a plain copy.
	if c.unchanged < len(c.parts) {
		for _, group := range c.toJoin(limits) {
			for _, i := range group {
				rewrite[i] = true
			}
		}
	}
	for i, part := range c.parts {
		if !rewrite[i] {
			parts = append(parts, part)
		}
	}
	return parts
}

// toJoin returns groups of adjacent unchanged parts, by index, that are each to be written as one. Without this, small
// parts would pile up: the newest orders are written in small ranges, and deletions shrink the older parts.
func (c *candidates) toJoin(limits Limits) [][]int {
	var groups [][]int
	var totalFill, groupFill float64
	for i, part := range c.parts {
		fill := limits.fill(part)
		totalFill += fill
		if c.changed[i] {
			continue
		}
		if i == 0 || c.changed[i-1] || groupFill+fill > maxJoinedFill {
			groups, groupFill = append(groups, nil), 0
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], i)
		groupFill += fill
	}
	// The groups with the most parts save the most for their work.
	slices.SortStableFunc(groups, func(a, b []int) int { return len(b) - len(a) })
	excess, count := len(c.parts)-int(partsPerFullPart*totalFill)-spareParts, 0
	for excess > 0 && count < len(groups) && len(groups[count]) > 1 {
		excess -= len(groups[count]) - 1
		count++
	}
	return groups[:count]
}

// fill is 1 for a part of the full size, in orders or in bytes.
func (l Limits) fill(part Part) float64 {
	return max(float64(part.Records)/float64(l.PartOrders), float64(part.Bytes)/(fullBytesShare*float64(l.PartBytes)))
}
