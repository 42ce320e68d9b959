package contract

import "testing"

func TestDigestOfTheDocumentedExample(t *testing.T) {
	if got := (OrderDigest("ord_a", 1) + OrderDigest([]byte("ord_b"), 2)).String(); got != "2f0ea0b299fa7fa9" {
		t.Fatalf("digest is %s", got)
	}
}
