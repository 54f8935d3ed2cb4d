import { count } from "../format.ts";

interface PagerProps {
  /** Counted from 0. */
  page: number;
  pageRows: number;
  total: number;
  onChange: (page: number) => void;
}

export function Pager({ page, pageRows, total, onChange }: PagerProps) {
  const lastPage = Math.ceil(total / pageRows) - 1;
  return (
    <div class="pager">
      <span class="muted" role="status">
        {count(page * pageRows + 1)} to {count(Math.min(total, (page + 1) * pageRows))} of {count(total)}
      </span>
      {lastPage > 0 && (
        <>
          <button type="button" aria-disabled={page === 0} onClick={() => onChange(Math.max(0, page - 1))}>
            Previous
          </button>
          <button
            type="button"
            aria-disabled={page === lastPage}
            onClick={() => onChange(Math.min(lastPage, page + 1))}
          >
            Next
          </button>
        </>
      )}
    </div>
  );
}
