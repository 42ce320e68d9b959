// Package mapping makes orders from the rows of a table. Its fields come from package schema, so a new field of the
// order can be imported without a change here.
package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/cell"
)

// formatVersion is that of mapping files. A file without one has the first.
const formatVersion = 1

// Mapping is what the flags or a mapping file say about reading a table.
type Mapping struct {
	FormatVersion int    `yaml:"formatVersion"`
	Preset        string `yaml:"preset"`
	// Map has a column for each field, or "" to leave the field out. Set has a value for each field.
	Map map[string]string `yaml:"map"`
	Set map[string]string `yaml:"set"`

	Timezone  string         `yaml:"timezone"`
	DateOrder cell.DateOrder `yaml:"dateOrder"`
	Decimal   cell.Mark      `yaml:"decimal"`
	Encoding  string         `yaml:"encoding"`
	Sheet     string         `yaml:"sheet"`
}

// Load reads a mapping file, in YAML or JSON.
func Load(path string) (Mapping, error) {
	file, err := os.Open(path)
	if err != nil {
		return Mapping{}, err
	}
	defer file.Close()
	m, err := decode(file)
	if err != nil {
		return m, fmt.Errorf(`%s is not a mapping file such as {"map": {"externalId": "Order"}, "set": {"currency": "GBP"}}: %w`, path, err)
	}
	if m.FormatVersion > formatVersion {
		return m, fmt.Errorf("%s has format %d, and this release reads only format %d", path, m.FormatVersion, formatVersion)
	}
	return m, nil
}

func decode(text io.Reader) (m Mapping, err error) {
	decoder := yaml.NewDecoder(text)
	decoder.KnownFields(true)
	err = decoder.Decode(&m)
	if errors.Is(err, io.EOF) {
		err = errors.New("it is empty")
	}
	return m, err
}

// With returns the mapping with all that later says in place of its own.
func (m Mapping) With(later Mapping) Mapping {
	merge := func(own, over map[string]string) map[string]string {
		merged := map[string]string{}
		for field, value := range own {
			_, mapped := later.Map[field]
			_, set := later.Set[field]
			if !mapped && !set {
				merged[field] = value
			}
		}
		maps.Copy(merged, over)
		return merged
	}
	return Mapping{
		Preset: cmp.Or(later.Preset, m.Preset), Map: merge(m.Map, later.Map), Set: merge(m.Set, later.Set),
		Timezone: cmp.Or(later.Timezone, m.Timezone), DateOrder: cmp.Or(later.DateOrder, m.DateOrder),
		Decimal: cmp.Or(later.Decimal, m.Decimal), Encoding: cmp.Or(later.Encoding, m.Encoding), Sheet: cmp.Or(later.Sheet, m.Sheet),
	}
}

// NamesFields reports whether the mapping says anything of the orders' fields.
func (m Mapping) NamesFields() bool { return m.Preset != "" || len(m.Map) > 0 || len(m.Set) > 0 }

// Rules are a checked Mapping.
type Rules struct {
	// Labelled says that the import has a label, so a row without an id can be an order of its own.
	Labelled bool

	given Mapping
	// bindings are those that the mapping and its preset name. They have no columns yet.
	bindings []binding
	times    cell.Times
	// headings are the folded names that a header may have.
	headings map[string]bool
}

// Check finds every fault that shows without a table.
func (m Mapping) Check() (*Rules, error) {
	r := &Rules{given: m, times: cell.Times{Order: m.DateOrder}}
	switch {
	case m.Preset != "" && m.Preset != shopifyPreset:
		return nil, fmt.Errorf("--preset must be %s, not %q", shopifyPreset, m.Preset)
	case !slices.Contains([]cell.DateOrder{"", cell.DayFirst, cell.MonthFirst}, m.DateOrder):
		return nil, fmt.Errorf("--date-order must be dmy or mdy, not %q", m.DateOrder)
	case !slices.Contains([]cell.Mark{"", cell.Point, cell.Comma}, m.Decimal):
		return nil, fmt.Errorf("--decimal must be point or comma, not %q", m.Decimal)
	}
	if m.Timezone != "" {
		var err error
		r.times.Zone, err = cell.ParseZone(m.Timezone)
		if err != nil {
			return nil, fmt.Errorf("--timezone: %w", err)
		}
	}
	all := m
	if m.Preset != "" {
		all = shopifyMapping().With(m)
	}
	fields := slices.Concat(slices.Collect(maps.Keys(all.Map)), slices.Collect(maps.Keys(all.Set)))
	slices.Sort(fields)
	for _, field := range slices.Compact(fields) {
		if err := r.addBinding(field, all); err != nil {
			return nil, err
		}
	}
	r.headings = knownHeadings(r.bindings)
	return r, nil
}

func (r *Rules) addBinding(field string, all Mapping) error {
	_, mappedByUser := r.given.Map[field]
	text, isSet := all.Set[field]
	b := binding{heading: all.Map[field], ofPreset: !mappedByUser && !isSet}
	var err error
	b.target, err = findTarget(field, b.ofPreset)
	if err != nil {
		return err
	}
	if text != "" {
		if b.path == externalIDPath {
			return errors.New("--set externalId would make all rows one order; use --map externalId=COLUMN")
		}
		reader := valueReader{numbers: cell.Numbers{Mark: all.Decimal}, times: r.times}
		b.constant, err = reader.read(&b.target, text)
		if err != nil {
			return fmt.Errorf("--set %s: %q %w", field, text, err)
		}
	}
	r.bindings = append(r.bindings, b)
	return nil
}
