use dynamo_model::prelude::*;

#[derive(Table)]
#[dynamo(gsi1, scans)]
enum Shop {
    Customer(Customer),
    Order(Order),
}

#[derive(Entity)]
#[dynamo(table = Shop, pk = "CUSTOMER#{id}", sk = "PROFILE")]
struct Customer {
    id: String,
}

#[derive(Entity)]
#[dynamo(table = Shpo, pk = "CUSTOMER#{customer}", sk = "ORDER#{number:06}")]
//~^ Shpo
#[dynamo(gsi1pk = "STATUS#{status}", gsi1sk = "{number:06}")]
struct Order {
    customer: String,
    number: u32,
    status: Status,
}

#[derive(Attribute)]
enum Status {
    Open,
    Paid,
}

#[derive(Collection)]
#[dynamo(table = Shop, pk = "CUSTOMER#{id}")]
struct Account {
    orders: Vec<Order>,
    customer: Customer,
}

#[derive(View)]
#[dynamo(of = Order)]
struct Summary {
    status: Status,
}

fn run(db: &Db, order: &Order) {
    let _ = db.put(order);
    let _ = db.get(Order::key("ada", 1));
    let _ = db.update(order).set(Order::STATUS, Status::Paid);
    let _ = db.query(Order::by_customer("ada").number_in(1..9)).filter(Order::STATUS.eq(Status::Open));
    let _ = db.query(Order::by_status(Status::Open).project::<Summary>());
    let _ = db.query(Account::by_id("ada"));
    let _ = db.query(Order::by_customer("ada").mixed::<Shop>());
    let _ = db.scan::<Shop>();
}

fn main() {}
