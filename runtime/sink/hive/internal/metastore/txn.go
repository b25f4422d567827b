package metastore

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/flumec/flumec/runtime/internal/wire/thrift"
)

// agentInfo names this writer in SHOW LOCKS.
const agentInfo = "flumec"

// Txn is a transaction. They are numbered from 1.
type Txn int64

// Begin opens a transaction.
func (c *Client) Begin(ctx context.Context) (Txn, error) {
	result, err := c.call(ctx, "open_txns", request(fields{}.i32(1, 1).text(2, c.options.User).text(3, c.options.Host).text(4, agentInfo)))
	txn := Txn(result.record[1].first().number)
	if err == nil && txn <= 0 {
		err = errors.New("the metastore opened no transaction")
	}
	return txn, err
}

// Lock lets a transaction insert into partitions, and tells the compactor of
// them. The empty name stands for a table that has none.
func (c *Client) Lock(ctx context.Context, txn Txn, partitions []string) error {
	const (
		sharedRead, insert         = 1, 2
		tableLevel, partitionLevel = 2, 3
		acquired, waiting          = 1, 2
	)
	query := fields{}.list(1, thrift.Struct, len(partitions))
	for _, name := range partitions {
		query = query.i32(1, sharedRead).text(3, c.options.Database).text(4, c.options.Table).i32(6, insert).yes(7)
		if name == "" {
			query = query.i32(2, tableLevel).end()
		} else {
			query = query.i32(2, partitionLevel).text(5, name).end()
		}
	}
	lock, err := c.call(ctx, "lock", request(query.i64(2, int64(txn)).text(3, c.options.User).text(4, c.options.Host).text(5, agentInfo)))
	deadline := time.Now().Add(c.options.Timeout)
	for pause := 50 * time.Millisecond; err == nil && lock.record[2].number == waiting && time.Now().Before(deadline); pause = min(2*pause, time.Second) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		lock, err = c.call(ctx, "check_lock", request(fields{}.i64(1, lock.record[1].number)))
	}
	if err == nil && lock.record[2].number != acquired {
		return fmt.Errorf("another session has locked %s.%s; see SHOW LOCKS", c.options.Database, c.options.Table)
	}
	return err
}

// WriteID returns the number that marks a transaction's rows in the table.
func (c *Client) WriteID(ctx context.Context, txn Txn) (int64, error) {
	query := fields{}.text(1, c.options.Database).text(2, c.options.Table).list(3, thrift.I64, 1)
	result, err := c.call(ctx, "allocate_table_write_ids", request(binary.BigEndian.AppendUint64(query, uint64(txn))))
	id := result.record[1].first().record[2].number
	if err == nil && id <= 0 {
		err = errors.New("the metastore gave no write id")
	}
	return id, err
}

// Heartbeat keeps a transaction and its locks from timing out.
func (c *Client) Heartbeat(ctx context.Context, txn Txn) error {
	_, err := c.call(ctx, "heartbeat", request(fields{}.i64(2, int64(txn))))
	return err
}

// Commit shows a transaction's rows to readers. After an error it may have done so all the same.
func (c *Client) Commit(ctx context.Context, txn Txn) error {
	_, err := c.call(ctx, "commit_txn", request(fields{}.i64(1, int64(txn))))
	return err
}

// Abort ends a transaction, unless it has ended.
func (c *Client) Abort(ctx context.Context, txn Txn) error {
	_, err := c.call(ctx, "abort_txn", request(fields{}.i64(1, int64(txn))))
	if _, refused := errors.AsType[*Error](err); refused {
		return nil // It has committed, or else it will time out.
	}
	return err
}
