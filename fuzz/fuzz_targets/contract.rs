#![no_main]

use gnd_exp::Contract;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match Contract::read("session.contract.json", bytes) {
        Ok(contract) => assert!(!contract.case_ids().is_empty()),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
