package spill

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"
)

// Groups collects rows, and gives them back with the rows of each id together. Groups come in the order of their first
// rows, and each keeps the order of its own.
//
// A block is adjacent rows with one id. Most tables have one block for each id, so only the blocks' ids are sorted, and
// only the rows of an id's later blocks are moved.
type Groups struct {
	seed maphash.Seed
	// added counts the rows. block is the number of the current block's first row, and id is its id.
	added, block uint64
	id           []byte

	// rows has each row under {block, row}, and blocks has each block's id under {hash of the id, block}.
	rows, blocks sorter
	// moves has {later block, first block} for each later block, and moved has their rows under {first block, row}.
	moves, moved sorter

	inPlace, toMove, movedRows *cursor
	group                      uint64
	buffer                     []byte
}

// NewGroups returns Groups that use about twice memory bytes.
func NewGroups(memory int) *Groups {
	fresh := sorter{memory: memory}
	return &Groups{seed: maphash.MakeSeed(), rows: fresh, blocks: fresh, moves: fresh, moved: fresh}
}

// Add keeps a copy of a row. A row with an empty id is a group of its own.
func (g *Groups) Add(id, row []byte) error {
	g.added++
	if len(id) == 0 || !bytes.Equal(id, g.id) {
		g.block, g.id = g.added, append(g.id[:0], id...)
		if len(id) > 0 {
			if err := g.blocks.add(key{maphash.Bytes(g.seed, id), g.block}, id); err != nil {
				return err
			}
		}
	}
	return g.rows.add(key{g.block, g.added}, row)
}

// Finish follows the last Add.
func (g *Groups) Finish() error {
	for _, step := range []func() error{g.rows.finish, g.blocks.finish, g.findMoves, g.moves.finish, g.move, g.moved.finish} {
		if err := step(); err != nil {
			return err
		}
	}
	g.inPlace, g.toMove, g.movedRows = g.rows.read(), g.moves.read(), g.moved.read()
	return nil
}

func (g *Groups) findMoves() error {
	defer g.blocks.close()
	// firsts are the first blocks of the ids that have the current hash. That is nearly always one id.
	type first struct {
		id    string
		block uint64
	}
	var firsts []first
	var hash uint64
	blocks := g.blocks.read()
	for !blocks.done() {
		at := blocks.key()
		g.buffer = blocks.take(g.buffer)
		if at.major != hash {
			hash, firsts = at.major, firsts[:0]
		}
		i := slices.IndexFunc(firsts, func(f first) bool { return f.id == string(g.buffer) })
		if i < 0 {
			firsts = append(firsts, first{string(g.buffer), at.minor})
		} else if err := g.moves.add(key{at.minor, firsts[i].block}, nil); err != nil {
			return err
		}
	}
	return blocks.err
}

func (g *Groups) move() error {
	rows, moves := g.rows.read(), g.moves.read()
	for !rows.done() && !moves.done() {
		at := rows.key()
		g.buffer = rows.take(g.buffer)
		first, isLater := firstBlock(moves, at.major)
		if !isLater {
			continue
		}
		if err := g.moved.add(key{first, at.minor}, g.buffer); err != nil {
			return err
		}
	}
	return cmp.Or(rows.err, moves.err)
}

// firstBlock looks a block up in moves. The blocks must come in order.
func firstBlock(moves *cursor, block uint64) (first uint64, isLater bool) {
	for !moves.done() && moves.key().major < block {
		moves.take(nil)
	}
	if moves.done() || moves.key().major != block {
		return 0, false
	}
	return moves.key().minor, true
}

// NextGroup moves to the next group, if that began among the first limit rows. Every row of the group before must have
// been read.
func (g *Groups) NextGroup(limit uint64) bool {
	for !g.inPlace.done() {
		g.group = g.inPlace.key().major
		if _, isLater := firstBlock(g.toMove, g.group); !isLater {
			return g.group <= limit && g.Err() == nil
		}
		g.buffer = g.inPlace.take(g.buffer)
	}
	return false
}

// Rows yields the group's rows, each with its number among all that were added, from 1. A row is valid until the next.
func (g *Groups) Rows(yield func(number uint64, row []byte) bool) {
	for _, from := range [...]*cursor{g.inPlace, g.movedRows} {
		for !from.done() && from.key().major == g.group {
			number := from.key().minor
			g.buffer = from.take(g.buffer)
			if from.err != nil || !yield(number, g.buffer) {
				return
			}
		}
	}
}

// Added is the number of rows so far.
func (g *Groups) Added() uint64 { return g.added }

// Err tells whether reading ended early. The current group may then lack rows.
func (g *Groups) Err() error { return cmp.Or(g.inPlace.err, g.toMove.err, g.movedRows.err) }

// Close removes the temporary files.
func (g *Groups) Close() {
	for _, s := range []*sorter{&g.rows, &g.blocks, &g.moves, &g.moved} {
		s.close()
	}
}
