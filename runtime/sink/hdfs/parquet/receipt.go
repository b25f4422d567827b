package parquet

import (
	"context"
	"fmt"
	"os"
)

// A receipt is one line, which has the destination's name for the writer of the draft.
const (
	receiptSuffix = ".receipt"
	receiptLine   = "draft by %q end\n"
)

func (s *spooledFS) receiptPath(name string) string { return s.spool.LocalPath(name) + receiptSuffix }

func (s *spooledFS) writeReceipt(ctx context.Context, name, owner string) error {
	file, err := s.receipts.Create(ctx, s.receiptPath(name))
	if err != nil {
		return err
	}
	err = file.Write(ctx, fmt.Appendf(nil, receiptLine, owner))
	if err == nil {
		err = closeSafely(ctx, file)
	}
	if err != nil {
		file.Abort()
	}
	return err
}

// readReceipt removes a receipt that a crash has torn. Its draft was never renamed.
func (s *spooledFS) readReceipt(ctx context.Context, name string) (owner string, found bool, err error) {
	text, err := os.ReadFile(s.receiptPath(name))
	if err != nil {
		return "", false, ignoreAbsent(err)
	}
	_, err = fmt.Sscanf(string(text), receiptLine, &owner)
	if err != nil {
		return "", false, s.removeReceipt(ctx, name)
	}
	// After a kill, the receipt may be only in memory. To append nothing is to sync it.
	return owner, true, s.receipts.Append(ctx, s.receiptPath(name), nil)
}

func (s *spooledFS) removeReceipt(ctx context.Context, name string) error {
	return ignoreAbsent(s.receipts.Remove(ctx, s.receiptPath(name)))
}
