package orderstore

import "testing"

func FuzzFeedCursor(f *testing.F) {
	f.Add(Position{Epoch: 7, Sequence: 1207}.Cursor("shop"), int64(1), int64(2), int32(0))
	f.Add(Position{Epoch: 7, Sequence: 1207, Tag: AnyTag}.Cursor("shop"), int64(1), int64(2), int32(3))
	f.Fuzz(func(t *testing.T, text string, epoch, sequence int64, tag int32) {
		if position, err := ParseCursor("shop", text); err == nil && (position.Cursor("shop") != text || position.Tag == AnyTag) {
			t.Fatalf("%q is read as %+v", text, position)
		}
		want := Position{Epoch: epoch, Sequence: max(sequence, 0), Tag: max(tag, 0)}
		if got, err := ParseCursor("shop", want.Cursor("shop")); err != nil || got != want {
			t.Fatalf("%+v came back as %+v, %v", want, got, err)
		}
		if _, err := ParseCursor("shoq", want.Cursor("shop")); err == nil {
			t.Fatal("another tenant's cursor was taken")
		}
	})
}
