//! Tables at a terminal.

use std::io;

use comfy_table::{CellAlignment, presets};
use marl_files::printable;
use marl_report::Table;

use crate::print_line;

/// Prints a table and its caption to standard output, as [`print_line`] does.
pub fn print_table(table: &Table) -> io::Result<()> {
    let widest_interval = |column: usize| {
        table.rows.iter().map(|row| row[column].interval.chars().count()).max().unwrap_or_default()
    };
    let widths: Vec<_> = (0..table.header.len()).map(widest_interval).collect();
    let mut text = comfy_table::Table::new();
    text.load_style(presets::NOTHING).set_header(table.header.iter().map(|name| printable(name)));
    for row in &table.rows {
        // Padding the intervals lines up the numbers before them.
        text.add_row(row.iter().zip(&widths).map(|(cell, &width)| match width {
            0 => printable(&cell.text),
            _ => format!("{} {:width$}", cell.text, cell.interval),
        }));
    }
    for column in text.column_iter_mut().skip(table.name_columns) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    print_line(format_args!("{}\n{}", printable(&table.caption), text.trim_fmt()))
}
