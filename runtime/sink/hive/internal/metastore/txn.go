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
	const ( // of an OpenTxnRequest
		countField = 1
		userField  = 2
		hostField  = 3
		agentField = 4

		txnsField = 1 // of the response
	)
	query := fields{}.i32(countField, 1).text(userField, c.options.User).text(hostField, c.options.Host).text(agentField, agentInfo)
	result, err := c.call(ctx, "open_txns", request(query))
	txn := Txn(result.record[txnsField].first().number)
	if err == nil && txn <= 0 {
		err = errors.New("the metastore opened no transaction")
	}
	return txn, err
}

// Lock lets a transaction insert into partitions, and tells the compactor of
// them. The empty name stands for a table that has none.
func (c *Client) Lock(ctx context.Context, txn Txn, partitions []string) error {
	const (
		lockIDField = 1 // of a LockResponse, and of a CheckLockRequest
		stateField  = 2 // of a LockResponse

		acquired = 1
		waiting  = 2
	)
	lock, err := c.call(ctx, "lock", request(c.lockRequest(txn, partitions)))
	deadline := time.Now().Add(c.options.Timeout)
	pause := 50 * time.Millisecond
	for err == nil && lock.record[stateField].number == waiting && time.Now().Before(deadline) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		pause = min(2*pause, time.Second)
		lock, err = c.call(ctx, "check_lock", request(fields{}.i64(lockIDField, lock.record[lockIDField].number)))
	}
	if err == nil && lock.record[stateField].number != acquired {
		return fmt.Errorf("another session has locked %s.%s; see SHOW LOCKS", c.options.Database, c.options.Table)
	}
	return err
}

// lockRequest returns a LockRequest.
func (c *Client) lockRequest(txn Txn, partitions []string) fields {
	const (
		componentsField = 1
		txnField        = 2
		userField       = 3
		hostField       = 4
		agentField      = 5
	)
	const ( // of a LockComponent
		typeField          = 1
		levelField         = 2
		databaseField      = 3
		tableField         = 4
		partitionField     = 5
		operationField     = 6
		transactionalField = 7

		sharedRead     = 1
		tableLevel     = 2
		partitionLevel = 3
		insert         = 2
	)
	query := fields{}.list(componentsField, thrift.Struct, len(partitions))
	for _, name := range partitions {
		query = query.
			i32(typeField, sharedRead).
			text(databaseField, c.options.Database).
			text(tableField, c.options.Table).
			i32(operationField, insert).
			yes(transactionalField)
		if name == "" {
			query = query.i32(levelField, tableLevel).end()
		} else {
			query = query.i32(levelField, partitionLevel).text(partitionField, name).end()
		}
	}
	return query.i64(txnField, int64(txn)).text(userField, c.options.User).text(hostField, c.options.Host).text(agentField, agentInfo)
}

// WriteID returns the number that marks a transaction's rows in the table.
func (c *Client) WriteID(ctx context.Context, txn Txn) (int64, error) {
	const ( // of an AllocateTableWriteIdsRequest
		databaseField = 1
		tableField    = 2
		txnsField     = 3
	)
	const (
		allocationsField = 1 // of the response
		writeIDField     = 2 // of a TxnToWriteId
	)
	query := fields{}.text(databaseField, c.options.Database).text(tableField, c.options.Table).list(txnsField, thrift.I64, 1)
	query = binary.BigEndian.AppendUint64(query, uint64(txn))
	result, err := c.call(ctx, "allocate_table_write_ids", request(query))
	id := result.record[allocationsField].first().record[writeIDField].number
	if err == nil && id <= 0 {
		err = errors.New("the metastore gave no write id")
	}
	return id, err
}

// Heartbeat keeps a transaction and its locks from timing out.
func (c *Client) Heartbeat(ctx context.Context, txn Txn) error {
	const txnField = 2 // of a HeartbeatRequest
	_, err := c.call(ctx, "heartbeat", request(fields{}.i64(txnField, int64(txn))))
	return err
}

// Commit shows a transaction's rows to readers. After an error it may have done so all the same.
func (c *Client) Commit(ctx context.Context, txn Txn) error {
	const txnField = 1 // of a CommitTxnRequest
	_, err := c.call(ctx, "commit_txn", request(fields{}.i64(txnField, int64(txn))))
	return err
}

// Abort ends a transaction, unless it has ended.
func (c *Client) Abort(ctx context.Context, txn Txn) error {
	const txnField = 1 // of an AbortTxnRequest
	_, err := c.call(ctx, "abort_txn", request(fields{}.i64(txnField, int64(txn))))
	if _, refused := errors.AsType[*Error](err); refused {
		return nil // It has committed, or else it will time out.
	}
	return err
}
