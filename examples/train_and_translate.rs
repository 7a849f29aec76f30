//! Trains a built-in scenario, lists its accuracies, and translates with one of its models.

use translab::Scenario;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let store = tempfile::tempdir()?;
    let scenario = Scenario::open("tour", store.path(), &["models.srn.epochs=5"])?;
    scenario.train()?;
    for run in scenario.runs() {
        println!("{run}: {:.1} % right", scenario.metrics(run)?["sentence_accuracy"]);
    }
    let translator = scenario.translator("shapes/ostia-dd/train.size=8000/1")?;
    println!("{}", translator.translate("se añade un círculo grande a la derecha del cuadrado")?);
    Ok(())
}
