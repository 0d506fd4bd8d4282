use gpuprof_format::loss::Loss;

#[test]
fn the_docs_list_every_loss_counter_as_it_is() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/report.md")).unwrap();
    for loss in Loss::ALL {
        let row = format!("| `{}` | {:?} | {} |", loss.key(), loss.severity(), loss.meaning());
        assert!(page.to_lowercase().contains(&row.to_lowercase()), "docs/report.md should hold:\n{row}");
    }
}
