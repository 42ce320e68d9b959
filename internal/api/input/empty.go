package input

// NoFields refuses a body that sets anything, as its sender would expect that to have an effect.
func NoFields(json []byte) error {
	body := NewBody(json)
	for range body.Fields() { // Each field is unknown, and so a fault.
	}
	return body.Err()
}
