package apitest

import "testing"

// The loader checks a message's example, but not a schema's examples.
func TestEachSchemaAcceptsItsExamples(t *testing.T) {
	for name, schema := range spec().doc.Components.Schemas {
		for _, example := range schema.Value.Examples {
			if err := schema.Value.VisitJSON(example); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
