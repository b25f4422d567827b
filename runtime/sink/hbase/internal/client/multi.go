package client

import (
	"context"
	"fmt"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// A MultiRequest has a RegionAction for each region, and that an Action for each row.
// An Action holds a MutationProto, which holds a ColumnValue for the family, which holds
// a QualifierValue for each cell. Sizes are worked out first, so that cells are copied once.
const (
	multiRegionActionField = 1

	regionSpecifierField = 1
	regionActionField    = 3

	actionIndexField    = 1
	actionMutationField = 2

	mutationRowField        = 1
	mutationTypeField       = 2
	mutationFamilyField     = 3
	mutationDurabilityField = 6
	mutationNonceField      = 9

	familyNameField = 1
	familyCellField = 2

	cellQualifierField = 1
	cellValueField     = 2
)

// The types and the durabilities of a mutation.
const (
	typeIncrement = 1
	typePut       = 2

	skipWAL = 1
	syncWAL = 3
)

// AppendCell appends a column and its value to a row's cells.
func AppendCell[T string | []byte](cells []byte, column T, value []byte) []byte {
	size := protobuf.BytesSize(len(column)) + protobuf.BytesSize(len(value))
	m := message(cells).PutHead(familyCellField, size).PutHead(cellQualifierField, len(column))
	m = append(m, column...)
	return m.PutBytes(cellValueField, value)
}

// multi sends the rows of one server's regions, and sets the Err of those that it learns the fate of.
func (t *Table) multi(ctx context.Context, c *conn, rows []Row) {
	c.request = c.request[:0]
	for _, r := range c.regions {
		c.request = t.appendRegionAction(c.request, r, rows)
	}
	results, err := c.callMulti(ctx)
	for i, r := range c.regions {
		switch {
		case err != nil:
			r.fail(rows, err)
		case i < len(results):
			r.noteResult(rows, results[i])
		}
		r.rows = r.rows[:0]
	}
	c.regions = c.regions[:0]
}

// callMulti returns the results of the regions, in the order of the request.
func (c *conn) callMulti(ctx context.Context) ([]regionResult, error) {
	reply, err := c.call(ctx, "Multi", c.request)
	if err != nil {
		return nil, err
	}
	results, err := protobuf.Decode(reply, decodeMultiResponse)
	if err != nil {
		return nil, fmt.Errorf("region server %s: %w", c.address, err)
	}
	return results, nil
}

// regionResult is a RegionActionResult.
type regionResult struct {
	err  error // of the region as a whole
	rows []rowResult
}

// rowResult is a ResultOrException.
type rowResult struct {
	index uint64 // among the region's rows
	err   error
}

func decodeMultiResponse(f fields) (results []regionResult) {
	const regionResultField = 1
	const ( // of a RegionActionResult
		rowResultField       = 1
		regionExceptionField = 2
	)
	const ( // of a ResultOrException
		indexField        = 1
		rowExceptionField = 3
	)
	for region := range f.Messages(regionResultField) {
		result := regionResult{err: decodeError(region, regionExceptionField)}
		for row := range region.Messages(rowResultField) {
			result.rows = append(result.rows, rowResult{index: row.Uint(indexField), err: decodeError(row, rowExceptionField)})
		}
		results = append(results, result)
	}
	return results
}

func (r *region) noteResult(rows []Row, result regionResult) {
	if result.err != nil {
		r.fail(rows, fmt.Errorf("region server %s: %w", r.server.address, result.err))
		return
	}
	for _, row := range result.rows {
		if row.index < uint64(len(r.rows)) {
			rows[r.rows[row.index]].Err = row.err
		}
	}
}

func (r *region) fail(rows []Row, err error) {
	for _, i := range r.rows {
		rows[i].Err = err
	}
}

func (t *Table) appendRegionAction(dst message, r *region, rows []Row) message {
	size := protobuf.BytesSize(len(r.specifier))
	for index, i := range r.rows {
		size += protobuf.BytesSize(t.sizesOf(&rows[i], index).action)
	}
	dst = dst.PutHead(multiRegionActionField, size).PutBytes(regionSpecifierField, r.specifier)
	for index, i := range r.rows {
		dst = t.appendAction(dst, &rows[i], index)
	}
	return dst
}

// sizes are those of the three messages that nest around a row's cells.
type sizes struct{ family, mutation, action int }

// sizesOf must agree with appendAction.
func (t *Table) sizesOf(r *Row, index int) (s sizes) {
	const enumSize = 2 // with its tag: the type, and the durability
	s.family = protobuf.BytesSize(len(t.Family)) + len(r.Cells)
	s.mutation = protobuf.BytesSize(len(r.Key)) + protobuf.BytesSize(s.family) + 2*enumSize
	if r.Nonce != 0 {
		s.mutation += protobuf.UintSize(r.Nonce)
	}
	s.action = protobuf.UintSize(uint64(index)) + protobuf.BytesSize(s.mutation)
	return s
}

func (t *Table) appendAction(dst message, r *Row, index int) message {
	size := t.sizesOf(r, index)
	dst = dst.PutHead(regionActionField, size.action).PutInt(actionIndexField, index)
	dst = dst.PutHead(actionMutationField, size.mutation).PutBytes(mutationRowField, r.Key)
	if r.Nonce != 0 {
		dst = dst.PutUint(mutationTypeField, typeIncrement).PutUint(mutationNonceField, r.Nonce)
	} else {
		dst = dst.PutUint(mutationTypeField, typePut)
	}
	dst = dst.PutHead(mutationFamilyField, size.family).PutText(familyNameField, t.Family)
	dst = append(dst, r.Cells...)
	if t.SkipWAL {
		return dst.PutUint(mutationDurabilityField, skipWAL)
	}
	return dst.PutUint(mutationDurabilityField, syncWAL)
}
